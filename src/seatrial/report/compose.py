"""From a run and its records to the document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.analyse.summary import summarise
from seatrial.judge import JudgedRun
from seatrial.judge.peers import JudgedNodes
from seatrial.judge.references import PointVerdict, judge_run
from seatrial.plan.rehearsal import SUFFIX
from seatrial.project import Project
from seatrial.report import analyses, marks, nodes, profiles, summary, wording
from seatrial.report.chapter import INSTALLED, Chapter
from seatrial.report.decision import decided
from seatrial.report.document import Block, Document, Outcome, Section, Table
from seatrial.report.evidence import Evidence
from seatrial.report.experiment import Experiment, experiments_of, toolchains_of
from seatrial.report.listings import subject_section
from seatrial.report.machine import embedded_note, provenance_section, system_section, timestamp
from seatrial.report.predictions import Forecasts, prediction_sections
from seatrial.report.problems import ReadBulk, problems_section
from seatrial.report.series import Result, as_results
from seatrial.report.toolchains import toolchain_sections
from seatrial.report.verdict_findings import failure_findings, skip_findings
from seatrial.results.store.export import records_table
from seatrial.results.store.formats import Record, Run
from seatrial.results.table import of_whole_jobs
from seatrial.results.verdicts import Verdict
from seatrial.util.grouping import grouped

_REHEARSAL = "This is a rehearsal at a small size: its figures and recommendations say little about the machine."


def compose(
    run: Run,
    records: Sequence[Record],
    bulk: ReadBulk,
    judged: JudgedRun | None = None,
    stored: Evidence | None = None,
    project: Project = INSTALLED,
) -> Document:
    """`stored` is all that is known of the machine. Profiles are set against it, since a run may hold nothing else."""
    points = judged.points if judged else judge_run(run, records)
    if judged and judged.nodes:
        return _with_nodes(judged, judged.nodes, bulk, stored, project)
    return _composed(run, points, experiments_of(run, points), bulk, stored, judged, project)


def _with_nodes(
    judged: JudgedRun, found: JudgedNodes, bulk: ReadBulk, stored: Evidence | None, project: Project
) -> Document:
    """The experiments on every node share one section."""
    run, points = judged.run, judged.points
    others = [point for point in points if not run.experiments[point.planned.point.benchmark].survey]
    ordinary = {name: description for name, description in run.experiments.items() if not description.survey}
    document = _composed(
        run,
        points,
        experiments_of(run.model_copy(update={"experiments": ordinary}), others),
        bulk,
        stored,
        judged,
        project,
    )
    figures = nodes.aspect_table(found)
    return replace(
        document,
        outcome=_qualified(decided(nodes.outcome(found, summary.outcome(points)), judged), run, []),
        headlines=document.headlines if others else replace(figures, note="", data=None),
        summary=[nodes.findings(found), *([figures] if figures.rows else []), *document.summary],
        sections=[nodes.nodes_section(found, points), *document.sections],
    )


def _composed(
    run: Run,
    points: Sequence[PointVerdict],
    experiments: Sequence[Experiment],
    bulk: ReadBulk,
    stored: Evidence | None,
    judged: JudgedRun | None,
    project: Project,
) -> Document:
    machine = experiments[0].machine if experiments else []
    untimed = [point for point in points if not point.planned.point.is_timed]
    study, troubles = _study(run, untimed, machine, stored), [*failure_findings(untimed), *skip_findings(untimed)]
    # One that was skipped throughout has its line among the skipped points.
    chapters = [Chapter(each, study.profiles, project) for each in experiments if each.verdict is not Verdict.SKIPPED]
    applications = [each.application for each in chapters if each.application]
    hardware = (
        analyses.hardware_sections(study.timed, run.system, applications, study.applications, study.origin)
        if machine or study.applications
        else []
    )
    toolchains, comparison = toolchain_sections(run, [each.experiment for each in chapters])
    outcome = _qualified(decided(summary.outcome(points), judged), run, machine)
    description = run.system.description or run.system.node.model
    byline = f"Suite {run.suite.name}, started {timestamp(run.started)}" + (f", label {run.label}" if run.label else "")
    anchors = {each.experiment.name: each.experiment.anchor for each in chapters}
    findings = [(analyses.shown_name(each.experiment.name), each.findings) for each in _by_interest(chapters)]
    page = summary.Contents(
        experiments,
        toolchains_of(run),
        comparison,
        dict([*findings[:1], ("Profiles", [*troubles, *profiles.main_findings(study)]), *findings[1:]]),
        analyses.recommendations(applications, anchors, variants=False),
        untimed,
    )
    return Document(
        system=run.system.name,
        description=description,
        byline=byline,
        outcome=outcome,
        headlines=summary.headline_table(experiments, toolchains_of(run)),
        summary=summary.first_page(page, [description, byline], outcome) if experiments or untimed else [],
        sections=[
            system_section(run),
            *_subjects(chapters, analyses.recommendations(applications, anchors)),
            *hardware,
            *profiles.profile_sections(study, troubles),
            *prediction_sections(Forecasts(study)),
            *toolchains,
            problems_section(points, bulk),
            provenance_section(run, [record for point in points for record in point.records]),
        ],
    )


def _study(
    run: Run, untimed: Sequence[PointVerdict], machine: Sequence[Result], stored: Evidence | None
) -> profiles.Study:
    name, records = run.system.name, [record for point in untimed for record in point.records if record.status == "ok"]
    results = as_results(of_whole_jobs(summarise(records_table(records)))) if records else []
    timed, origin = machine, ""
    # A run that later ones have replaced may have had other software than they.
    if results and stored and (stored.table["run"] == run.id).any():
        timed = stored.results
        origin = profiles.OTHER_RUNS if any(set(result.runs) != {run.id} for result in timed) else ""
    return profiles.Study(results, timed, {name: marks.look(0)}, {name: run.system}, run.experiments, origin)


def _qualified(outcome: Outcome, run: Run, machine: Sequence[Result]) -> Outcome:
    rehearsal = _REHEARSAL if run.suite.name.endswith(SUFFIX) else ""
    outcome = replace(outcome, text=wording.sentences(outcome.text, rehearsal, embedded_note(run)))
    if (loss := analyses.disturbance(machine)) is None:
        return outcome
    meaning = (
        f"Other work took {wording.percent(loss.median / 100)} of the cores' time in the noise benchmark, so these "
        "results may not show what the hardware can do."
    )
    return replace(outcome, marks=outcome.marks | {"shared cores": meaning})


def _by_interest(chapters: Sequence[Chapter]) -> list[Chapter]:
    """The subjects take turns. Applications come first, since their findings draw on the others."""
    ranked = sorted(chapters, key=lambda each: -len(each.application.sound) if each.application else 0)
    return summary.in_turns(grouped(ranked, lambda each: each.experiment.description.subject).values())


def _subjects(chapters: Sequence[Chapter], advice: Table) -> Iterator[Section]:
    for subject, own in grouped(chapters, lambda each: each.experiment.description.subject).items():
        blocks: list[Block] = [advice] if subject == "applications" and advice.rows else []
        yield subject_section(subject, blocks, [each.section() for each in own])
