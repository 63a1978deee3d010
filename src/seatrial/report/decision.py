"""The decision as a report shows it."""

from dataclasses import replace

from seatrial.judge import JudgedRun
from seatrial.report import wording
from seatrial.report.document import Outcome
from seatrial.results.verdicts import Decision, Verdict
from seatrial.util.phrases import as_sentence

_TONES = {Decision.GO: Verdict.PASS, Decision.NO_GO: Verdict.FAILED, Decision.UNDECIDED: Verdict.INCONCLUSIVE}


def headline(judged: JudgedRun, marks: dict[str, str]) -> Outcome:
    """The decision, its reasons, and the step that the weightiest of them calls for."""
    steps = [f"next: {each.next_step}" for each in judged.reasons if each.next_step][:1]
    text = " ".join(map(as_sentence, [*(each.statement for each in judged.reasons), *steps]))
    title = judged.decision.capitalize() + (f" ({', '.join(marks)})" if marks else "")
    return Outcome(_TONES.get(judged.decision, Verdict.PASS), title, text, marks)


def decided(of_points: Outcome, judged: JudgedRun | None) -> Outcome:
    """What the points alone would say never stands above the decision; it only qualifies it."""
    if judged is None:
        return of_points
    outcome, is_clear = headline(judged, of_points.marks), judged.decision.exit_status == 0
    if of_points.verdict is not Verdict.PASS and (
        is_clear or of_points.verdict.fails_gate or of_points.verdict is Verdict.SKIPPED
    ):
        title = f"{judged.decision.capitalize()}: {of_points.title.lower()}"
        outcome = replace(outcome, title=title, verdict=of_points.verdict if is_clear else outcome.verdict)
    # A run with a history has a page of its own for the reasons.
    has_page = judged.history and judged.history.has_earlier_runs
    return replace(outcome, text=of_points.text if has_page else wording.sentences(outcome.text, of_points.text))
