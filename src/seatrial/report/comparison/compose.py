"""From the evidence on several machines to the document that compares them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.analyse.estimates import LEAST_REPEATS
from seatrial.plan.description import subject_order
from seatrial.report import listings, wording
from seatrial.report.analyses import shown_name
from seatrial.report.cards import IndexEntry
from seatrial.report.comparison.benchmarks import Benchmark
from seatrial.report.comparison.findings import doubts_on, leader
from seatrial.report.comparison.hardware import hardware_sections
from seatrial.report.comparison.unmatched import unmatched_sections
from seatrial.report.document import Block, Cell, Column, Document, Finding, Findings, Outcome, Paragraph, Table
from seatrial.report.evidence import Evidence
from seatrial.report.first_page import fits
from seatrial.report.predictions import Forecasts, advice_summary, prediction_sections
from seatrial.report.profiles import profile_sections
from seatrial.results.verdicts import Verdict

MOST_FINDINGS, _LEAST_FINDINGS = 8, 2
_METHOD = (
    "Machines are compared only on the same benchmark, case, variant and metric, and for a time also on the same size "
    "of problem. They use equally many cores or, where more machines can be compared that way, equally many "
    "nodes; the largest count that the most machines share is taken. Each machine enters with its fullest nodes, and "
    "with the toolchain and binding that it measured most widely or else did best with. A machine “leads” if each side "
    "has three repeats or more, the difference is at least 2%, and Welch's test finds it at the 5% level. With fewer "
    "repeats it only “has the best figure”."
)


def compose_comparison(evidence: Evidence, entries: Sequence[IndexEntry]) -> Document:
    benchmarks = [Benchmark(evidence, name) for name in evidence.by_benchmark]
    compared = sorted(
        (each for each in benchmarks if each.matches), key=lambda each: subject_order(evidence.subject(each.name))
    )
    forecasts = Forecasts(evidence.study)
    hardware = hardware_sections(evidence)
    machines = _machines(evidence, entries, compared)
    outcome, description = _outcome(evidence, compared), wording.listed(evidence.names)
    advice, main = list(advice_summary(forecasts)), _main_findings(benchmarks, compared)
    opening = [description, evidence.source]
    # The findings give way to the advice, since their sections hold them.
    while advice and len(main) > _LEAST_FINDINGS and not fits(opening, outcome, [machines, *advice, Findings(main)]):
        main.pop()
    summary: list[Block] = [machines, *advice, *([Findings(main, "Main findings")] if main else [])]
    summary += [Paragraph(credit)] if (credit := listings.credit_sentence(evidence)) else []
    return Document(
        system="Machines compared",
        description=description,
        byline=f"From {evidence.source}",
        outcome=outcome,
        headlines=machines,
        summary=summary,
        sections=[
            *prediction_sections(forecasts),
            *profile_sections(evidence.study),
            *hardware,
            *listings.by_subject(evidence, {each.name: each.section() for each in compared}),
            *unmatched_sections(benchmarks),
            *listings.problems_sections(evidence),
            listings.sources_section(evidence, [_METHOD]),
        ],
        kicker="Comparison",
    )


def _outcome(evidence: Evidence, compared: Sequence[Benchmark]) -> Outcome:
    marks = listings.marks_of(evidence)
    title = f"{wording.counted(len(evidence.names), 'machine')}, {wording.counted(len(compared), 'benchmark')} compared"
    results = [each for one in compared for match in one.matches for each in match.rankings[0].results]
    single = sum(each.estimate.repeats == 1 for each in results)
    share = "all" if single == len(results) else f"{single:,} of the {len(results):,}"
    has_lone_jobs = any(len(each.estimate.jobs) < LEAST_REPEATS <= each.estimate.repeats for each in results)
    text = wording.sentences(
        "Only like is set against like, and nothing here passes or fails a machine."
        if compared
        else "No two machines have results that are like for like.",
        f"Single measurements, of unknown noise, make up {share} values compared." if single else "",
        "Repeats within one job do not show how much jobs differ, so a small lead may not hold."
        if has_lone_jobs
        else "",
        listings.problem_counts(evidence),
    )
    return Outcome(Verdict.NO_REFERENCE, title, text, marks)


def _machines(evidence: Evidence, entries: Sequence[IndexEntry], compared: Sequence[Benchmark]) -> Table:
    featured = (match for each in compared for own in each.featured for match in own)
    fair = [ranking for match in featured for ranking in match.rankings if not doubts_on(evidence, match, ranking)]
    entered = Counter(result.key.system for ranking in fair for result in ranking.results)
    led = Counter(best.key.system for ranking in fair if (best := leader(ranking)))
    has_verdicts = any(entry.caveat or (entry.card and entry.card.run) for entry in entries)
    rows = []
    for entry in entries:
        name, card = entry.system, entry.card
        benchmarks = dict.fromkeys(shown_name(result.key.benchmark) for result in evidence.by_system.get(name, []))
        profiles = sum(profile.key.system == name for profile in evidence.study.profiles)
        also = [wording.counted(profiles, "profile")] if profiles else []
        held = (
            wording.listed([*also, *benchmarks], 8) if name in evidence.names else "not in the store, so not compared"
        )
        row = [Cell(name, card.description if card else "", page=entry.page("index.html")), Cell(held)]
        row.append(Cell(f"{led[name]} of {entered[name]}" if entered[name] else ""))
        if has_verdicts:
            said = wording.sentences(entry.caveat, f"{card.outcome.title}. {card.byline}." if card else "")
            row.append(
                Cell(note=said, verdict=card.outcome.verdict if card and card.run and not entry.caveat else None)
            )
        if any(each.imported for each in entries):
            row.append(Cell("report", page=entry.page("imported/index.html")) if entry.imported else Cell())
        rows.append(row)
    columns = [Column("Machine", "prose"), Column("Benchmarks", "prose"), Column("Ahead in", "number")]
    columns += [Column("Verdict of its own report", "prose")] * has_verdicts
    columns += [Column("Imports")] * any(each.imported for each in entries)
    note = (
        "“Ahead in” counts the main comparisons, with both ends of a curve and none that is in doubt. Machines meet "
        "different rivals, so it is no ranking."
    )
    return Table("Machines", columns, rows, note)


def _main_findings(benchmarks: Sequence[Benchmark], compared: Sequence[Benchmark]) -> list[Finding]:
    """The worst anomaly, and each benchmark's most telling finding; first the clear ones of many machines."""

    def named(benchmark: Benchmark, finding: Finding) -> Finding:
        return replace(finding, topic=f"{shown_name(benchmark.name)}, {wording.in_sentence(finding.topic)}")

    def weight(benchmark: Benchmark) -> tuple[bool, bool, int]:
        match = benchmark.matches[0]
        return benchmark.findings[0].tone == "fact", bool(leader(match.rankings[0])), len(match.rivals)

    def telling() -> Iterator[Finding]:
        for each in sorted(compared, key=weight, reverse=True):
            crossovers = (one for one in each.findings if one.topic == "Crossover" and one.tone == "fact")
            yield named(each, next(crossovers, each.findings[0]))

    odd = [named(each, each.anomalies[0]) for each in benchmarks if each.anomalies][:1]
    return [*list(telling())[: MOST_FINDINGS - len(odd)], *odd]
