"""A result's value with its uncertainty, in a sentence or in a table."""

from seatrial.report import wording
from seatrial.report.document import Cell
from seatrial.report.series import Result


def measured(result: Result) -> str:
    return wording.measured(result.estimate, result.key.unit)


def value_cell(result: Result) -> Cell:
    return Cell(wording.quantity(result.median, result.key.unit), wording.uncertainty(result.estimate))
