"""What the report says of one experiment: its findings and its section."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from seatrial.analyse.profile import Profile
from seatrial.project import BUNDLE, Project
from seatrial.report import analyses, own_findings
from seatrial.report.document import Block, Figure, Finding, Findings, Paragraph, Section
from seatrial.report.experiment import Experiment
from seatrial.report.figures import colour, figures
from seatrial.report.rivals import rival_findings
from seatrial.report.series import select
from seatrial.report.tables import results_tables
from seatrial.report.verdict_findings import failure_findings, noise_findings, reference_findings, skip_findings

INSTALLED = Project(BUNDLE)


@dataclass(frozen=True)
class Chapter:
    experiment: Experiment
    profiles: Sequence[Profile] = ()
    project: Project = INSTALLED

    @cached_property
    def own(self) -> tuple[list[Finding], list[Block]]:
        """What the experiment's folder has to say."""
        return own_findings.of_run(self.project, self.experiment)

    @cached_property
    def application(self) -> analyses.Application | None:
        """None unless it is one, and has a time or a rate to analyse."""
        experiment = self.experiment
        if experiment.description.subject != "applications" or not experiment.results:
            return None
        colours = {name: colour(experiment.run, name) for name in experiment.values("toolchain")}
        found = analyses.Application(
            experiment.results,
            experiment.machine,
            experiment.description,
            experiment.system,
            colours,
            list(experiment.by_point),
            self.profiles,
        )
        return found if select(found.headlines, metric=experiment.headline.name) else None

    @cached_property
    def findings(self) -> Sequence[Finding]:
        """Problems and warnings first, then what only this experiment can say, then the rest."""
        experiment = self.experiment
        if self.application:
            analysed = analyses.application_findings(self.application)
        else:
            analysed = [*analyses.anomaly_findings(experiment.anomalies, experiment.label), *rival_findings(experiment)]
        findings = [
            *failure_findings(experiment.points),
            *self.own[0],
            *analysed,
            *reference_findings(experiment),
            *noise_findings(experiment),
            *skip_findings(experiment.points),
        ]
        return sorted(findings, key=lambda finding: (finding.tone != "problem", finding.tone != "warning"))

    def section(self) -> Section:
        experiment = self.experiment
        analysed = analyses.application_blocks(self.application) if self.application else []
        drawn = [block for block in analysed if isinstance(block, Figure)]
        # The check's plots of the layouts would only repeat the scaling figure.
        is_drawn = self.application is not None and analyses.has_scaling(self.application)
        has_other_axes = any(plot.along in ("bytes", "x") for plot in experiment.description.plots)
        plots = figures(experiment) if has_other_axes or not is_drawn else []
        blocks: list[Block] = [Paragraph(experiment.description.method), *plots, *drawn, Findings(self.findings)]
        if experiment.all_results:
            tables = [block for block in analysed if not isinstance(block, Figure)]
            blocks += [*tables, *results_tables(experiment), *self.own[1]]
        return Section(experiment.anchor, experiment.description.title, blocks, verdict=experiment.verdict)
