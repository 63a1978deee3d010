"""The decision as a report shows it, and the section on the project's ordinary ReFrame tests."""

from dataclasses import replace

from seatrial.judge import Decision, Upgrade
from seatrial.judge.references import Verdict
from seatrial.report import wording
from seatrial.report.document import Cell, Column, Outcome, Section, Table

_TONES = {Decision.GO: Verdict.PASS, Decision.NO_GO: Verdict.FAILED, Decision.UNDECIDED: Verdict.INCONCLUSIVE}


def headline(upgrade: Upgrade, marks: dict[str, str]) -> Outcome:
    """The decision, its reasons, and the step that the weightiest of them calls for."""
    steps = [f"next: {ground.next_step}" for ground in upgrade.grounds if ground.next_step][:1]
    text = wording.sentences(*(wording.sentence(wording.capitalized(each)) for each in (*upgrade.reasons, *steps)))
    title = upgrade.decision.capitalize() + (f" ({', '.join(marks)})" if marks else "")
    return Outcome(_TONES.get(upgrade.decision, Verdict.PASS), title, text, marks)


def decided(of_points: Outcome, upgrade: Upgrade | None) -> Outcome:
    """What the points alone would say never stands above the decision; it only qualifies it."""
    if upgrade is None:
        return of_points
    outcome, is_clear = headline(upgrade, of_points.marks), upgrade.decision.exit_status == 0
    if of_points.verdict is not Verdict.PASS and (
        is_clear or of_points.verdict.fails_gate or of_points.verdict is Verdict.SKIPPED
    ):
        title = f"{upgrade.decision.capitalize()}: {of_points.title.lower()}"
        outcome = replace(outcome, title=title, verdict=of_points.verdict if is_clear else outcome.verdict)
    # A run with a history has a page of its own for the reasons.
    return replace(
        outcome, text=of_points.text if upgrade.has_history else wording.sentences(outcome.text, of_points.text)
    )


def site_test_sections(upgrade: Upgrade | None) -> list[Section]:
    rows = [
        [Cell(test.name, test.environment), Cell(verdict=Verdict(test.verdict)), Cell(test.reason)]
        for test in (upgrade.site_tests if upgrade else ())
    ]
    table = Table("", [Column("Test", "prose"), Column("Verdict"), Column("Reason", "prose")], rows)
    return [Section("site-tests", "The project's ReFrame tests", [table])] if rows else []
