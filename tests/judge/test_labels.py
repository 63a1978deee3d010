"""When an earlier run may answer for a new start, on simulated runs."""

from datetime import timedelta

import pytest

from histories import EXPERIMENTS, between_nodes
from plans import paper_system
from seatrial.results.store.formats import now
from seatrial.util.errors import UsageError

REFERENCE = {"benchmark": "stream", "metric": "triad", "value": 300}


def finished(history, label, *arguments, **keys):
    run = history.run(label, *arguments, **keys)
    return run, history.announce(run)


def later(monkeypatch, **span):
    monkeypatch.setattr("seatrial.results.store.runs.now", lambda: now() + timedelta(**span))


@pytest.mark.parametrize(("slow", "status"), [(1, 0), (2, 1)])
def test_with_a_baseline_a_finished_run_answers_once(history, slow, status):
    history.accept(history.run("a").label)
    assert finished(history, "nightly", between_nodes(slow))[1] == status
    with pytest.raises(UsageError, match="label 'nightly'"):
        history.open("nightly")
    first, _ = finished(history, "")
    assert history.open("").order > first.order


def test_a_run_that_was_killed_before_its_decision_still_gives_it_that_day(history, monkeypatch):
    history.accept(history.run("a").label)
    run = history.run("b")
    assert history.open("b").id == run.id
    later(monkeypatch, hours=23)
    with pytest.raises(UsageError, match="last measured"):
        history.open("b")


@pytest.mark.parametrize("hours", [23, -23])
def test_half_a_run_of_another_day_is_not_carried_on(history, monkeypatch, hours):
    history.accept(history.run("a").label)
    half = history.run("", only="stream")
    later(monkeypatch, hours=hours)
    assert history.open("").id != half.id


def test_a_go_by_the_system_files_reference_is_not_repeated_but_can_be_judged_anew(history):
    history.suite["name"] = "mine"
    history.system = paper_system(scheduler={"kind": "pbs"}, references=[REFERENCE])
    run, status = finished(history, "")
    assert (history.judge(run).decision, status) == ("go", 0)
    with pytest.raises(UsageError, match=run.id):
        history.open("")
    history.system = paper_system(scheduler={"kind": "pbs"}, references=[REFERENCE | {"value": 400}])
    for _ in range(2):
        again, status = finished(history, "")
        assert (again.id, status) == (run.id, 1)


@pytest.mark.parametrize("label", ["", "old"])
def test_without_a_gate_a_run_is_repeated_unless_it_would_hide_a_later_alarm(history, label):
    history.suite["name"] = "mine"
    run, _ = finished(history, label)
    assert finished(history, "sound")[1] == 0
    assert (history.open(label).id, history.judge(run).decision) == (run.id, "pass")
    assert finished(history, "broken", between_nodes(None))[1] == 1
    with pytest.raises(UsageError, match="did not pass"):
        history.open(label)


def test_a_baseline_is_not_taken_from_whichever_suite_ran_last(history):
    history.run("a")
    history.suite["name"] = "mine"
    history.run("b")
    with pytest.raises(UsageError, match="mine, regression"):
        history.accept()
    history.accept(suite="mine")
    history.suite["name"] = "regression"
    assert finished(history, "c")[1] == 3


def test_new_work_does_not_reopen_a_go(history, monkeypatch):
    more = [*EXPERIMENTS, {"benchmark": "stream", "ppn": 8}]
    history.accept(history.run("a").label)
    run, _ = finished(history, "")
    assert history.open("", more).id != run.id

    history.suite["name"] = "mine"
    history.system = paper_system(scheduler={"kind": "pbs"}, references=[REFERENCE])
    finished(history, "x")
    later(monkeypatch, days=30)
    with pytest.raises(UsageError, match="label 'x'"):
        history.open("x", more)


def test_an_unfinished_gated_run_does_not_replace_a_later_alarm(history):
    history.accept(history.run("a").label)
    history.run("half", only="stream")
    assert finished(history, "slow", between_nodes(2))[1] == 1
    with pytest.raises(UsageError, match="did not pass"):
        history.open("half")


def test_a_complete_run_of_format_1_has_ended(history):
    history.accept(history.run("a").label)
    run = history.run("nightly")
    history.store.save_run(run.model_copy(update={"format": 1, "revision": 2}))
    with pytest.raises(UsageError, match="has ended"):
        history.open("nightly")
