"""The data behind figures and tables, as CSV."""

from collections.abc import Iterable, Mapping

import pandas as pd

from seatrial.report.document import Download
from seatrial.report.experiment import Experiment
from seatrial.report.series import LAYOUT, Result
from seatrial.results.table import csv_text


def as_csv(name: str, rows: Iterable[Mapping[str, object]]) -> Download:
    return Download(f"{name}.csv", csv_text(pd.DataFrame(list(rows), dtype=object)))


def results_csv(experiment: Experiment, results: Iterable[Result], name: str) -> Download:
    flags = {flag for point in experiment.points for record in point.records for flag in record.flags}
    rows = (_judged_row(experiment, result) | {"flags": " ".join(sorted(flags))} for result in results)
    return as_csv(f"{experiment.system.name}-{experiment.name}-{name}", rows)


def result_row(result: Result) -> dict[str, object]:
    estimate = result.estimate
    row = vars(result.key) | {"median": estimate.median, "repeats": estimate.repeats}
    row |= dict.fromkeys(("low", "high", "interval")) | {"flags": " ".join(sorted(result.flags))}
    # A layout that is not known is no count of zero.
    row |= {column: None for column in LAYOUT if not row[column]}
    if estimate.repeats > 1:
        row |= {"low": estimate.low, "high": estimate.high, "interval": "95% CI" if estimate.is_interval else "range"}
    return row


def _judged_row(experiment: Experiment, result: Result) -> dict[str, object]:
    row = result_row(result) | dict.fromkeys(("reference", "limit", "verdict"))
    if comparisons := experiment.comparisons.get(result.key):
        reference = comparisons[0].reference
        row |= {"reference": reference.nominal, "limit": reference.limit, "verdict": comparisons[0].verdict}
    return row
