"""Findings, tables, figures and sections made from results alone, for a run's report and for one from tables.

    found = applications(results, system=system)   # the results of one system
    summary = recommendations(found)
    sections = [*hardware_sections(results, system, found), *map(application_section, found)]

`anomaly_findings` speaks of any benchmark's anomalies.
"""

from collections.abc import Mapping, Sequence

from seatrial.analyse.profile import Profile
from seatrial.plan.description import Description
from seatrial.report.analyses import advice, blocking, links, packing, phases, scaling
from seatrial.report.analyses.advice import recommendations
from seatrial.report.analyses.anomalies import anomaly_findings
from seatrial.report.analyses.application import Application, disturbance, is_application, shown_name, stands_in_for
from seatrial.report.analyses.hardware import hardware_sections
from seatrial.report.analyses.scaling import has_scaling
from seatrial.report.document import Block, Figure, Finding, Findings, Paragraph, Section
from seatrial.report.series import Result, timings
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped

__all__ = [
    "Application",
    "anomaly_findings",
    "application_blocks",
    "application_findings",
    "application_section",
    "applications",
    "disturbance",
    "hardware_sections",
    "has_scaling",
    "recommendations",
    "shown_name",
]


def applications(
    results: Sequence[Result],
    descriptions: Mapping[str, Description] | None = None,
    system: System | None = None,
    colours: Mapping[str, str] | None = None,
    profiles: Sequence[Profile] = (),
) -> list[Application]:
    """Those among the results of one system that have a time or a rate. `colours` is by toolchain, or "" for none."""
    machine = timings(results)
    found = []
    for name, own in grouped(machine, lambda result: result.key.benchmark).items():
        if is_application(name, described := descriptions or {}):
            found.append(Application(own, machine, described.get(name), system, colours or {}, profiles=profiles))
    return [application for application in found if application.headlines]


def application_findings(application: Application) -> list[Finding]:
    """The most telling first. A sweep that was not made gives none."""
    return [
        *packing.findings(application),
        *scaling.findings(application),
        *anomaly_findings(application.anomalies, application.point),
        *blocking.findings(application),
        *advice.findings(application),
        *phases.findings(application),
        *links.noise_findings(application),
    ]


def application_blocks(application: Application) -> list[Block]:
    """Its figures, which take a while to draw, and its tables."""
    return [block for part in (scaling, packing, phases, advice) for block in part.blocks(application)]


def application_section(application: Application, anchor: str = "", title: str = "") -> Section:
    """Its method if that is known, its figures, its findings and its tables. The anchor defaults to SYSTEM-NAME."""
    description, name = application.description, application.name
    codes = stands_in_for(name)
    method = description.method if description else f"A stand-in for {codes}." if codes else ""
    findings = application_findings(application)
    parts = grouped(application_blocks(application), lambda block: isinstance(block, Figure))
    blocks: list[Block] = [Paragraph(method)] if method else []
    blocks += [*parts.get(True, []), *([Findings(findings)] if findings else []), *parts.get(False, [])]
    title = title or (description.title if description else application.shown_name)
    return Section(anchor or application.file(""), title, blocks)
