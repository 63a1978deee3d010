"""One machine's report from a table or from imports. These hold no references, so it judges nothing."""

from collections.abc import Sequence
from dataclasses import replace

from seatrial.project import Project
from seatrial.report import analyses, listings, own_findings, profiles, wording
from seatrial.report.analyses.application import layout
from seatrial.report.chapter import INSTALLED
from seatrial.report.charts import results_data
from seatrial.report.document import (
    Block,
    Cell,
    Column,
    Document,
    Finding,
    Findings,
    Outcome,
    Paragraph,
    Section,
    Table,
)
from seatrial.report.evidence import Evidence
from seatrial.report.figures import spread
from seatrial.report.predictions import Forecasts, prediction_sections
from seatrial.report.probes import probe_figures, probe_findings, telling_result
from seatrial.report.series import PORTABLE, Result
from seatrial.report.values import value_cell
from seatrial.results.verdicts import Verdict
from seatrial.system.axes import SITE_SPECIFIC

MOST_ROWS = 24
MOST_FINDINGS = 6
_SERIES = ("case", *PORTABLE, "size", *SITE_SPECIFIC, "bytes", "x")


def compose_from_table(evidence: Evidence, name: str, project: Project = INSTALLED) -> Document:
    """For the evidence on this machine alone."""
    system, results = evidence.systems.get(name), evidence.results
    study = evidence.study
    described = {each: evidence.descriptions[each] for each in evidence.by_benchmark if each in evidence.descriptions}
    found = analyses.applications(results, described, system, evidence.colours(name), study.profiles)
    applications = {each.name: each for each in found if evidence.subject(each.name) == "applications"}
    sections = {}
    for benchmark, own in evidence.by_benchmark.items():
        said, shown = own_findings.of_table(project, evidence, benchmark)
        blocks: list[Block]
        if benchmark in applications:
            blocks = _with_findings(said, analyses.application_section(applications[benchmark]).blocks)
        else:
            findings = [*said, *probe_findings(evidence, own)]
            method = described[benchmark].method if benchmark in described else ""
            blocks = [Paragraph(method)] if method else []
            blocks += [*probe_figures(evidence, own), *([Findings(findings)] if findings else [])]
        blocks += [_results_table(evidence, own), *shown]
        sections[benchmark] = Section(listings.anchor(benchmark), evidence.title(benchmark), blocks)
    headlines = _headlines(evidence)
    advice = analyses.recommendations(list(applications.values()), {each: listings.anchor(each) for each in sections})
    summary: list[Block] = [table for table in (headlines, advice) if table.rows]
    summary += (
        [main]
        if (
            main := _main_findings(sections, profiles.main_findings(study, most=max(1, MOST_FINDINGS - len(sections))))
        ).items
        else []
    )
    summary += [Paragraph(text)] if (text := listings.credit_sentence(evidence)) else []
    return Document(
        system=name,
        description=(system.description or system.node.model) if system else "",
        byline=f"From {evidence.source}",
        outcome=_outcome(evidence),
        headlines=headlines,
        summary=summary,
        sections=[
            *analyses.hardware_sections(
                study.timed, system, list(applications.values()), study.applications, study.origin
            ),
            *listings.by_subject(evidence, sections),
            *profiles.profile_sections(study),
            *prediction_sections(Forecasts(study)),
            *listings.problems_sections(evidence),
            listings.sources_section(evidence),
        ],
    )


def _with_findings(first: Sequence[Finding], blocks: Sequence[Block]) -> list[Block]:
    if first and not any(isinstance(block, Findings) for block in blocks):
        return [*blocks, Findings(first)]
    return [Findings([*first, *block.items]) if isinstance(block, Findings) else block for block in blocks]


def _outcome(evidence: Evidence) -> Outcome:
    marks = listings.marks_of(evidence)
    has_failures = bool((evidence.problems["status"] == "failed").any())
    title = "Not judged, with failures" if has_failures else "Not judged"
    benchmarks = wording.counted(len(evidence.by_benchmark), "benchmark")
    count = len(evidence.study.profiles)
    held = [f"{wording.counted(len(evidence.results), 'series')} of {benchmarks}"] * bool(evidence.results or not count)
    held += [wording.counted(count, "profile")] * bool(count)
    of_hosts = int(((evidence.table["host"] != "") & (evidence.table["status"] == "ok")).sum())
    text = wording.sentences(
        f"{wording.listed(held)}, with no references to judge them by.",
        listings.problem_counts(evidence),
        f"Not shown: {wording.counted(of_hosts, 'value')} of single hosts." if of_hosts else "",
    )
    verdict = Verdict.FAILED if has_failures else Verdict.NO_REFERENCE
    return Outcome(verdict, f"{title} ({', '.join(marks)})" if marks else title, text, marks)


def _point(evidence: Evidence, result: Result) -> Cell:
    parts = [listings.problem_label(evidence, result.key, _SERIES), layout(result.key)]
    return Cell(", ".join(filter(None, parts)) or "not stated", ", ".join(evidence.remarks(result)))


def _headlines(evidence: Evidence) -> Table:
    rows = []
    for benchmark, own in evidence.by_benchmark.items():
        result = telling_result(evidence, (evidence.metrics(own) or [own])[0])
        name = Cell(evidence.title(benchmark), evidence.metric_title(result.key), link=listings.anchor(benchmark))
        rows.append([name, _point(evidence, result), value_cell(result)])
    columns = [Column("Benchmark", "prose"), Column("Point", "prose"), Column("Median", "number")]
    return Table("Headline figures", columns, rows, "Each benchmark's first metric, on its largest layout.")


def _results_table(evidence: Evidence, results: Sequence[Result]) -> Table:
    metrics = evidence.metrics(results) or [list(results)]
    shown: list[Result] = []
    for index, own in enumerate(metrics[:MOST_ROWS]):
        shown += spread(own, (MOST_ROWS - len(shown)) // min(len(metrics) - index, MOST_ROWS - index))
    values = ((each, value_cell(each)) for each in shown)
    rows = [
        [_point(evidence, each), Cell(evidence.metric_title(each.key)), Cell(value.text), Cell(value.note)]
        for each, value in values
    ]
    note = f"Shown are {len(shown)} of {len(results):,} series; the CSV has all." if len(shown) < len(results) else ""
    key = results[0].key
    data = results_data(f"{key.system}-{key.benchmark}-results", results, anomalies=evidence.anomalies)
    columns = [Column("Point", "prose"), Column("Metric"), Column("Median", "number"), Column("Repeats")]
    credit = listings.credit_sentence(evidence, key.benchmark)
    return Table("Results", columns, rows, wording.sentences(note, credit), data)


def _main_findings(sections: dict[str, Section], first: Sequence[Finding]) -> Findings:
    """Each benchmark's first, and its first caution."""
    found = [replace(each, topic=f"Profiles, {each.topic}") for each in first]
    for benchmark, section in sections.items():
        own = [item for block in section.blocks if isinstance(block, Findings) for item in block.items]
        for each in dict.fromkeys([*own[:1], *[item for item in own if item.tone != "fact"][:1]]):
            found.append(replace(each, topic=f"{analyses.shown_name(benchmark)}, {wording.in_sentence(each.topic)}"))
    return Findings(sorted(found, key=lambda each: each.tone == "fact")[:MOST_FINDINGS], "Main findings")
