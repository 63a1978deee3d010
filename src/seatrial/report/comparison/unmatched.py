"""What could not be compared, and why."""

from collections.abc import Iterator, Sequence

from seatrial.report import wording
from seatrial.report.analyses import shown_name
from seatrial.report.analyses.application import layout
from seatrial.report.comparison.benchmarks import Benchmark
from seatrial.report.comparison.matching import size_matters
from seatrial.report.document import Cell, Column, Paragraph, Section, Table
from seatrial.report.downloads import as_csv
from seatrial.report.listings import problem_label
from seatrial.report.series import PORTABLE, Result
from seatrial.util.grouping import grouped

MOST_ROWS = 30
_INTRODUCTION = "These results have no like on another machine. Each machine's own report shows them."


def unmatched(benchmark: Benchmark) -> Iterator[tuple[str, str, str]]:
    """The machine, the problems and the reason, for the problems that enter no comparison."""
    evidence, results = benchmark.evidence, benchmark.comparable
    usable = {each.key.system for each in results}
    for name in dict.fromkeys(each.key.system for each in evidence.by_benchmark[benchmark.name]):
        if name not in usable:
            yield name, "", "It has no time or rate above zero."

    def identity(result: Result) -> tuple[str, str]:
        return result.key.system, problem_label(evidence, result.key, ["case", *PORTABLE])

    compared = {identity(result) for match in benchmark.matches for result in match.rankings[0].results}
    reasons = {
        (name, problem): _reason(own, [each for each in results if each.key.system != name])
        for (name, problem), own in grouped(results, identity).items()
        if (name, problem) not in compared
    }
    for (name, reason), pairs in grouped(reasons, lambda pair: (pair[0], reasons[pair])).items():
        yield name, wording.listed((problem for _, problem in pairs if problem), 4), reason


def _reason(own: Sequence[Result], others: Sequence[Result]) -> str:
    if not others:
        return "No other machine has a usable result of this benchmark."
    steps = {
        "case": "No other machine has a result of this case.",
        **{name: f"No other machine has a result of this {name}." for name in PORTABLE},
        "scaling": "The others state another kind of scaling, or none.",
        "metric": "The others give other metrics.",
        "unit": "The others give it in a unit of another kind.",
        "size": "The others solved a problem of another size, or do not state it.",
        "bytes": "The others measured other message sizes.",
        "x": "The others measured other places of its axis.",
    }
    columns: list[str] = []
    for column, reason in steps.items():
        columns += [column] if column != "size" or size_matters(own[0].key) else []
        wanted = {each.key.pick(columns) for each in own}
        if not (others := [each for each in others if each.key.pick(columns) in wanted]):
            return reason
    ours, theirs = (
        wording.listed(dict.fromkeys(layout(each.key) or "not stated" for each in side), 3) for side in (own, others)
    )
    return f"Its layouts are unlike those compared. It has {ours}; the others have {theirs}."


def unmatched_sections(benchmarks: Sequence[Benchmark]) -> Iterator[Section]:
    rows = [(shown_name(benchmark.name), *row) for benchmark in benchmarks for row in unmatched(benchmark)]
    if rows:
        titles = ("Benchmark", "Machine", "Problem", "Why")
        columns = [Column(titles[0]), Column(titles[1]), *(Column(title, "prose") for title in titles[2:])]
        note = f"Shown are {MOST_ROWS} of {len(rows):,}; the CSV has all." if len(rows) > MOST_ROWS else ""
        data = as_csv("not-compared", (dict(zip(map(str.lower, titles), row, strict=True)) for row in rows))
        table = Table("", columns, [list(map(Cell, row)) for row in rows[:MOST_ROWS]], note, data)
        yield Section("not-compared", "Not compared", [Paragraph(_INTRODUCTION), table])
