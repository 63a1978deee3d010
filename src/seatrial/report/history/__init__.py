"""What a report says of a run against its baseline and history: a first page, and a section with the plots."""

from dataclasses import replace

from seatrial.analyse.regression.words import records_of
from seatrial.judge import JudgedRun
from seatrial.report.document import Document, Section
from seatrial.report.history.opening import details, opening
from seatrial.report.history.plots import history_blocks


def with_history(document: Document, judged: JudgedRun) -> Document:
    """Unchanged if the run has nothing to be compared with."""
    if not (judged.history and judged.history.has_earlier_runs):
        return document
    run, history, rows = judged.run, judged.history, records_of(judged.history.table)
    page = opening(document, judged, history, rows)
    blocks = [*details(run.system.name, history, rows, page), *history_blocks(run, history, rows)]
    return replace(document, opening=page, sections=[Section("history", "History", blocks), *document.sections])
