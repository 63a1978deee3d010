"""How to run each application: a recommendation for each choice, and the finding that it rests on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from seatrial.analyse.estimates import LEAST_EFFECT, LEAST_REPEATS
from seatrial.report import charts, wording
from seatrial.report.analyses.application import Application
from seatrial.report.analyses.comparisons import CHOICES, HYBRID, PPN, TOOLCHAIN, VARIANT, Choice, Contest
from seatrial.report.document import Block, Cell, Column, Finding, Table
from seatrial.report.marks import Look
from seatrial.report.rivals import FEW_JOBS
from seatrial.report.series import Result
from seatrial.util.grouping import grouped

NOT_SWEPT = "not swept"
NO_DIFFERENCE = "no clear difference"
FEW_REPEATS = "too few repeats"
NO_LIKE_RESULTS = "no like results"
ON_SHARED_CORES = "The cores were shared, so this need not hold where each rank has its own."


@dataclass(frozen=True)
class Advice:
    choice: Choice
    verdict: str
    """What to choose, or why nothing can be recommended."""
    contests: Sequence[Contest] = ()
    basis: Contest | None = None
    """The contest that decides it."""
    upsets: Sequence[Contest] = ()
    """Those in which what is recommended clearly loses."""

    @property
    def main(self) -> Contest | None:
        return self.basis or next(iter(self.contests), None)

    @property
    def rests_on_few_jobs(self) -> bool:
        return (
            any(len(each.estimate.jobs) < LEAST_REPEATS for each in self.basis.ranking.results) if self.basis else False
        )


def advise(application: Application, choice: Choice) -> Advice:
    if not (contests := choice.contests(application)):
        return Advice(choice, NO_LIKE_RESULTS if _is_swept(application, choice) else NOT_SWEPT)
    if (basis := next((contest for contest in contests if contest.beaten), None)) is None:
        return Advice(choice, _without_winner(choice, contests), contests)

    def losses(option: str) -> list[Contest]:
        return [each for each in contests if option in (choice.option(result.key) for result in each.beaten)]

    # A rival with too few repeats was not beaten, but has earned no recommendation either.
    tested = [each for each in basis.ranking.contenders if each.key == basis.key or basis.leads[each.key].interval]
    options = [choice.option(result.key) for result in tested]
    if safe := [option for option in options if not losses(option)]:
        return Advice(choice, _either(safe), contests, basis)
    return Advice(choice, f"{options[0]} (varies)", contests, basis, losses(options[0]))


def _without_winner(choice: Choice, contests: Sequence[Contest]) -> str:
    if any(each.is_testable for each in contests):
        return NO_DIFFERENCE
    leads = min(lead.value for lead in contests[0].leads.values()) >= 1 + LEAST_EFFECT
    return f"{choice.option(contests[0].key)}? ({FEW_REPEATS})" if leads else FEW_REPEATS


def _either(options: Sequence[str]) -> str:
    return " or ".join(options) if len(options) < 3 else f"{options[0]} or {len(options) - 1} others"


def _is_swept(application: Application, choice: Choice) -> bool:
    keys = [*application.planned, *(result.key for result in application.headlines)]
    keys = [key for key in keys if getattr(key, choice.column) or choice is VARIANT]
    # Ranks per node also vary with the threads, and while one node fills.
    alike = ["ranks", "threads"] if choice is PPN else ["cores"] if choice is HYBRID else []
    groups = grouped(keys, lambda key: key.pick(alike)).values()
    return any(len({getattr(key, choice.column) for key in own}) > 1 for own in groups)


def findings(application: Application) -> Iterator[Finding]:
    advised = [advise(application, choice) for choice in CHOICES]
    told = [
        (advice, advice.main) for advice in advised if advice.main and not _is_said(application, advice, advice.main)
    ]
    for advice, main in told:
        text = _won(application, advice, main) if advice.basis else _undecided(advice)
        topic = "Ranks per node" if advice.choice is PPN else advice.choice.title
        yield Finding(text, topic=topic, scope=_where(application, advice.choice, main))
    if any(advice.rests_on_few_jobs for advice, _ in told):
        yield Finding(f"{FEW_JOBS} Set jobs to {LEAST_REPEATS} in the suite to measure it.", "caution", "Few jobs")


def _is_said(application: Application, advice: Advice, main: Contest) -> bool:
    """The ppn gap speaks for equal ranks, and the scaling for one node that gains all the way as it fills."""
    if advice.choice is not PPN:
        return False
    is_fullest = main.key.ppn == max(each.key.ppn for each in main.ranking.results)
    return bool(application.packings) or (main.key.nodes == 1 and is_fullest)


def _where(application: Application, choice: Choice, contest: Contest) -> str:
    key = contest.key
    if choice not in (PPN, HYBRID):
        return application.point(key, [choice.column])
    columns = ["nodes", "cores"] if choice is HYBRID else ["nodes"]
    shared = wording.label(key, (column for column in columns if getattr(key, column)))
    return ", ".join(filter(None, [application.scope(key), shared]))


def _won(application: Application, advice: Advice, main: Contest) -> str:
    option, ranking = advice.choice.option, main.ranking
    named = dict.fromkeys([main.beaten[0], *(each for each in main.beaten if _is_plain(advice, each)), main.beaten[-1]])
    margins = (wording.lead(main.leads[each.key], option(each.key)) for each in named)
    per_node = " per node" if advice.choice is PPN else ""
    parts = [f"The best is {option(main.key)}{per_node}: {wording.listed(margins)}."]
    if tied := [option(each.key) for each in ranking.contenders[1:]]:
        parts.append(f"It has no clear lead over {wording.listed(tied)}.")
    if advice.upsets:
        upset = advice.upsets[0]
        more = f", and at {wording.counted(len(advice.upsets) - 1, 'more point')}" if len(advice.upsets) > 1 else ""
        parts.append(f"But {option(upset.key)} beats it at {_where(application, advice.choice, upset)}{more}.")
    elif len(advice.contests) > 1:
        parts.append(f"In {len(advice.contests):,} comparisons, nothing clearly beats {advice.verdict}.")
    if application.shares_cores:
        parts.append(ON_SHARED_CORES)
    return " ".join(parts)


def _is_plain(advice: Advice, result: Result) -> bool:
    return advice.choice is VARIANT and not result.key.variant


def _undecided(advice: Advice) -> str:
    option, main = advice.choice.option, advice.contests[0]
    others = main.ranking.results[1:]
    rival = next((each for each in others if _is_plain(advice, each)), others[-1])
    lead = wording.lead(main.leads[rival.key], option(rival.key))
    text = f"By their medians, {option(main.key)} is {lead}."
    if advice.verdict != NO_DIFFERENCE:
        return f"{text} It takes {LEAST_REPEATS} repeats to tell that from noise."
    return f"No clear difference: any is within the noise or below {LEAST_EFFECT:.0%}. {text}"


def blocks(application: Application) -> Iterator[Block]:
    panels = []
    for choice in CHOICES:
        advice = advise(application, choice)
        if choice not in (PPN, TOOLCHAIN) and (main := advice.main):
            order = sorted(main.ranking.results, key=application.headlines.index)
            bars = [charts.Curve(choice.option(each.key), Look(application.colour(each.key)), [each]) for each in order]
            panels.append(charts.Panel(f"{choice.title}: {_where(application, choice, main)}", bars))
    if panels:
        yield charts.bar_figure(
            f"Ways to run {application.shown_name}",
            panels,
            charts.axis_title(application.metric_title, application.headlines[0].key.unit),
            application.file("choices"),
            caption="Each panel shows the comparison that its finding rests on.",
            flags=application.flags,
        )


def recommendations(
    applications: Sequence[Application], anchors: Mapping[str, str] | None = None, *, variants: bool = True
) -> Table:
    """A row for each application for which a choice was swept. `anchors` are their sections', by name."""
    choices = [choice for choice in CHOICES if choice is not VARIANT]
    choices += [VARIANT] if variants and any(_is_swept(each, VARIANT) for each in applications) else []
    found = [(each, [advise(each, choice) for choice in choices]) for each in applications if each.headlines]
    advised = [(each, [advice.verdict for advice in own]) for each, own in found]
    rows = [
        [Cell(each.shown_name, link=(anchors or {}).get(each.name, "")), *map(Cell, verdicts)]
        for each, verdicts in advised
        if set(verdicts) != {NOT_SWEPT}
    ]
    notes = ["Each is varied alone. The ppn is the cheapest in node-hours, the rest the fastest. Ranks are per node."]
    notes += [FEW_JOBS] if any(advice.rests_on_few_jobs for _, own in found for advice in own) else []
    if unswept := [each.shown_name for each, verdicts in advised if set(verdicts) == {NOT_SWEPT}]:
        if rows:
            notes.append(f"None of these was swept for {wording.listed(unswept)}.")
        else:
            rows = [[Cell(wording.listed(unswept, 3)), *[Cell(NOT_SWEPT)] * len(choices)]]
    is_shared = any(each.shares_cores for each, _ in advised)
    columns = [Column("Application"), *(Column(choice.title, "prose") for choice in choices)]
    title = "How to run the applications" + (", as far as shared cores can tell" if is_shared else "")
    return Table(title, columns, rows, wording.sentences(*notes, ON_SHARED_CORES if is_shared else ""))
