"""What exchange, rings, overlap and halo share: the notes on their rows, and the outcome of a protocol search."""

from collections import Counter
from collections.abc import Iterator, Sequence

from seatrial.analyse.compare import compare
from seatrial.analyse.series import Key, Result, select
from seatrial.report import wording
from seatrial.report.document import Cell, Column, Finding, Table
from seatrial.report.downloads import as_csv
from seatrial.report.experiment import Experiment, point_of
from seatrial.report.figures import spread
from seatrial.report.values import value_cell
from seatrial.util.grouping import grouped

MOST_FINDINGS = 4
MOST_ROWS = 24


def notes(experiment: Experiment, key: Key, name: str) -> list[str]:
    """One for each launch that gave the series with this note."""
    return [
        row.notes[name]
        for job in experiment.by_point[point_of(key)]
        for record in job.records
        for row in record.rows
        if record.status == "ok" and (row.metric, row.bytes, row.x) == (key.metric, key.bytes, key.x)
        if name in row.notes
    ]


def shortfall(experiment: Experiment, key: Key, done: str, wanted: str) -> tuple[int, int] | None:
    """The least that a launch did and what it was to do, by these two notes, if time ran out in any."""
    counts = zip(map(int, notes(experiment, key, done)), map(int, notes(experiment, key, wanted)), strict=True)
    return min(((least, most) for least, most in counts if least < most), default=None)


def size_of(result: Result) -> str:
    return wording.column_value("bytes", result.key.bytes)


def _winner(experiment: Experiment, key: Key) -> Cell:
    names = notes(experiment, key, "protocol")
    if not names:
        return Cell("not recorded")
    ((name, wins),) = Counter(names).most_common(1)
    if 2 * wins <= len(names):
        return Cell("no steady winner", wording.listed(dict.fromkeys(names), 3))
    return Cell(name, f"in {wins} of {len(names)} launches")


def protocol_findings(experiment: Experiment, metric: str) -> Iterator[Finding]:
    """Whether the search's winner, whose time is `metric`, beats MPI_Sendrecv."""
    contrasts = compare(experiment.results, "metric", "sendrecv_time", metric)
    if gains := [contrast for contrast in contrasts if contrast.winner is contrast.other]:
        top = max(gains, key=lambda contrast: contrast.speedup.value)
        winner = _winner(experiment, top.other.key)
        text = (
            f"The fastest protocol clearly beats MPI_Sendrecv in {len(gains):,} of "
            f"{wording.counted(len(contrasts), 'comparison')}. It gains most for {experiment.label(top.other.key)}: "
            f"a factor of {wording.factor(top.speedup)}. Fastest there: {winner.text} ({winner.note})."
        )
        yield Finding(text, topic="Protocols")
    elif any(contrast.speedup.interval for contrast in contrasts):
        top = max(contrasts, key=lambda contrast: contrast.speedup.value)
        text = (
            f"No protocol's gain over MPI_Sendrecv stands out from the noise. The largest is a factor of "
            f"{wording.factor(top.speedup)}, for {experiment.label(top.other.key)}."
        )
        yield Finding(text, topic="Protocols")
    elif contrasts:
        yield Finding("Too few repeats allow no conclusion on which protocol is fastest.", topic="Protocols")


def search_cautions(experiment: Experiment, metrics: Sequence[str]) -> Iterator[Finding]:
    searches = [result.key for metric in metrics for result in select(experiment.results, metric=metric)]
    if cut := [found for key in searches if (found := shortfall(experiment, key, "tried", "candidates"))]:
        tried, candidates = min(cut)
        text = (
            f"For {len(cut):,} of {wording.counted(len(searches), 'figure')}, time ran out before every protocol was "
            f"tried: at worst after {tried} of {candidates}. Raise search_seconds to try them all."
        )
        yield Finding(text, "caution", "Search cut short")


def protocol_tables(experiment: Experiment, metrics: Sequence[str]) -> list[Table]:
    """The winner of each search, by point and size."""
    searched = [result for result in experiment.results if result.key.metric in metrics]
    rows, data = [], []
    for key, results in grouped(searched, lambda result: result.key.without("metric")).items():
        cells = {metric: [Cell(), Cell()] for metric in metrics}
        for result in results:
            winner = _winner(experiment, result.key)
            cells[result.key.metric] = [value_cell(result), winner]
            figure = {"metric": result.key.metric, "median_us": result.median, "protocol": winner.text}
            data.append({"point": experiment.label(point_of(key)), "bytes": key.bytes, **figure, "note": winner.note})
        rows.append([Cell(experiment.label(key)), *(cell for pair in cells.values() for cell in pair)])
    columns = [Column("Point", "prose")]
    for metric in metrics:
        columns += [Column(experiment.description.metric(metric).title, "number"), Column("Protocol", "prose")]
    note = "Each launch searches anew. Protocols that are about equally fast take turns to win."
    if len(rows) > MOST_ROWS:
        note += f" Shown are {MOST_ROWS} of {len(rows):,} rows; the CSV data holds all."
    download = as_csv(f"{experiment.system.name}-{experiment.name}-protocols", data)
    return [Table("The fastest protocols", columns, spread(rows, MOST_ROWS), note, download)] if rows else []
