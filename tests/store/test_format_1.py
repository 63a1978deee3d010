"""format-1 holds a real run's store, with its paths shortened. Every later version must open it whole."""

from pathlib import Path

from seatrial.judge.references import judge_run
from seatrial.results.store.export import store_table
from seatrial.results.store.store import Store

STORE = Store(Path(__file__).parent / "format-1")


def test_it_opens_whole():
    (run,), records = STORE.runs("vm"), STORE.records("vm")
    assert [result.verdict for result in judge_run(run, records)] == ["no reference", "no reference", "warning"]
    assert all("@seatrial end 0" in STORE.bulk(record).stdout for record in records)
    table = store_table(STORE, ["vm"])
    assert len(table) == 18
    assert table[table["benchmark"] == "dgemm"]["value"].iloc[0] == 27.36955963


def test_its_points_keep_their_ids_and_recipes():
    """Otherwise an upgrade would measure them again."""
    stored = {(record.attempt.split("-")[1], record.recipe) for record in STORE.records("vm")}
    assert {(planned.point.id, planned.recipe) for planned in STORE.runs("vm")[0].points} == stored
