"""What a report says of a run against its baseline and history: a first page, and a section with the plots."""

from dataclasses import replace

from seatrial.analyse.regress_words import records_of
from seatrial.judge import Upgrade
from seatrial.report.document import Document, Section
from seatrial.report.upgrade.history import history_blocks
from seatrial.report.upgrade.opening import details, opening


def with_upgrade(document: Document, upgrade: Upgrade) -> Document:
    """Unchanged if the run has nothing to be compared with."""
    if upgrade.table is None or upgrade.course is None or not upgrade.has_history:
        return document
    rows = records_of(upgrade.table)
    page = opening(document, upgrade, upgrade.table, rows)
    blocks = [*details(upgrade, upgrade.table, rows, page), *history_blocks(upgrade, upgrade.course, rows)]
    return replace(document, opening=page, sections=[Section("history", "History", blocks), *document.sections])
