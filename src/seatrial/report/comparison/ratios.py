"""A benchmark's table of ratios: what each machine gets done per core, per socket and per node."""

from collections.abc import Mapping, Sequence

from seatrial.analyse.estimates import Ratio
from seatrial.report import wording
from seatrial.report.analyses.application import layout
from seatrial.report.comparison.findings import scope, where
from seatrial.report.comparison.matching import Match, work_per
from seatrial.report.document import Cell, Column, Table
from seatrial.report.downloads import as_csv, result_row
from seatrial.report.evidence import Evidence
from seatrial.report.series import Result
from seatrial.report.values import value_cell
from seatrial.report.views import Ranking, speedups
from seatrial.system.axes import SITE_SPECIFIC

MOST_ROWS = 24
SHARES = ("core", "socket", "node")
_AS_MEASURED = "as measured"
_COLUMNS = {_AS_MEASURED: "as_measured"} | {share: f"per_{share}" for share in SHARES}
_MOST_SIDE_BY_SIDE = 4
Ratios = Mapping[str, Mapping[str, Ratio]]


def ratio_table(evidence: Evidence, matches: Sequence[Match]) -> Table:
    benchmark = matches[0].problem.benchmark
    rankings = [(match, ranking) for match in matches for ranking in match.rankings]
    # What a message takes belongs to no one core or node.
    wanted = SHARES if evidence.subject(benchmark) == "applications" else ()
    every = _ratios(evidence, [ranking for _, ranking in rankings], wanted)
    known = {share for ratios in every for own in ratios.values() for share in own}
    shares = [share for share in wanted if share in known] or [_AS_MEASURED]
    every = every if known else _ratios(evidence, [ranking for _, ranking in rankings], shares)
    names = sorted({name for match in matches for name in match.rivals})
    is_side_by_side = not known and len(names) <= _MOST_SIDE_BY_SIDE
    rows: list[list[Cell]] = []
    data, left_out = [], 0
    for (match, ranking), ratios in zip(rankings, every, strict=True):
        about = ", ".join(filter(None, [scope(evidence, match), where(evidence, match, ranking.best)]))
        title = Cell(evidence.metric_title(match.problem), about)
        if is_side_by_side:
            cells = {each.key.system: _full_cell(evidence, each, ratios, ranking) for each in ranking.results}
            own = [[title, *(cells.get(name, Cell()) for name in names)]]
        else:
            own = [[title, *_row(evidence, each, ratios, shares, ranking)] for each in ranking.results]
        if left_out or (rows and len(rows) + len(own) > MOST_ROWS):
            left_out += 1
        else:
            rows += own
        for each in ranking.results:
            speeds = {f"speed_{_COLUMNS[share]}": ratio.value for share, ratio in ratios[each.key.system].items()}
            data.append(result_row(each) | speeds)
    if is_side_by_side:
        columns = [Column(title, "prose") for title in ("Comparison", *names)]
    else:
        titles = ["Speed" if share == _AS_MEASURED else f"Per {share}" for share in shares]
        columns = [Column("Comparison", "prose"), Column("Machine", "prose")]
        columns += [Column(title, "number") for title in ("Median", *titles)]
    note = wording.sentences(
        "Speeds are relative to the best median of each comparison, with their 95% CI where repeats allow one.",
        "A node or socket counts in full, even where some of its cores were idle." if "node" in shares else "",
        f"The CSV data holds {wording.counted(left_out, 'more comparison')}." if left_out else "",
    )
    return Table("Like for like", columns, rows, note, as_csv(f"{benchmark}-compared", data))


def _ratios(evidence: Evidence, rankings: Sequence[Ranking], shares: Sequence[str]) -> list[Ratios]:
    """For each ranking, by machine and share, where both it and the best are known."""

    def work(result: Result, share: str) -> Result | None:
        return result if share == _AS_MEASURED else work_per(result, share, evidence.systems.get(result.key.system))

    pairs = {
        (index, result.key.system, share): (base, own)
        for index, ranking in enumerate(rankings)
        for result in ranking.results
        for share in shares
        if (own := work(result, share)) and (base := work(ranking.best, share))
    }
    gains = dict(zip(pairs, speedups(list(pairs.values())), strict=True))
    return [
        {
            name: {share: gain for share in shares if (gain := gains.get((index, name, share)))}
            for name in (result.key.system for result in ranking.results)
        }
        for index, ranking in enumerate(rankings)
    ]


def _row(evidence: Evidence, result: Result, ratios: Ratios, shares: Sequence[str], ranking: Ranking) -> list[Cell]:
    own = ratios[result.key.system]
    cells = (_ratio_cell(own[share], is_base=result is ranking.best) if share in own else Cell() for share in shares)
    return [Cell(result.key.system, _circumstances(evidence, result)), value_cell(result), *cells]


def _full_cell(evidence: Evidence, result: Result, ratios: Ratios, ranking: Ranking) -> Cell:
    value = value_cell(result)
    speed = _ratio_cell(ratios[result.key.system][_AS_MEASURED], is_base=result is ranking.best)
    text = value.text if result is ranking.best else f"{value.text}, speed {speed.text}"
    return Cell(
        f"{text} ({speed.note})" if speed.note else text,
        f"{value.note}; {_circumstances(evidence, result)}".strip("; "),
    )


def _ratio_cell(ratio: Ratio, *, is_base: bool) -> Cell:
    return Cell(wording.number(ratio.value), wording.span(*ratio.interval) if ratio.interval and not is_base else "")


def _circumstances(evidence: Evidence, result: Result) -> str:
    settings = wording.label(result.key, [*SITE_SPECIFIC, "size"])
    return ", ".join(filter(None, [layout(result.key), settings, *evidence.remarks(result)]))
