"""The section on profiles. Its length does not grow with their number: each figure's CSV holds the rest."""

from collections.abc import Sequence

from seatrial.report import wording
from seatrial.report.document import Block, Finding, Findings, Paragraph, Section
from seatrial.report.profiles import intervals, messages, overview
from seatrial.report.profiles.study import MOST_FEATURED, OTHER_RUNS, Study

__all__ = ["ANCHOR", "OTHER_RUNS", "Study", "main_findings", "profile_sections"]

ANCHOR = "profiles"
_METHOD = (
    "A profile records what a program asks of MPI. Its figures are the mean rank's, for each second of the profiled "
    "run. Time in MPI includes waiting for slower ranks. A profiler may slow what it watches, so these runs enter no "
    "timing figure."
)


def profile_sections(study: Study, problems: Sequence[Finding] = ()) -> list[Section]:
    if not (study.profiled or problems):
        return []
    source = f"All were taken on {study.sources[0]}." if len(study.looks) > len(study.sources) == 1 else ""
    blocks: list[Block] = [
        Paragraph(wording.sentences(_METHOD, source)),
        *([Findings(problems, "")] if problems else []),
    ]
    parts = [
        Section("profile-time", "Time in MPI", list(overview.blocks(study))),
        Section("profile-messages", "Message sizes", list(messages.blocks(study))),
        Section("profile-intervals", "Time between collectives", list(intervals.blocks(study))),
        Section("profile-others", "Other results under a profiler", list(overview.others(study))),
    ]
    return [Section(ANCHOR, "Profiles", blocks, [part for part in parts if part.blocks])]


def main_findings(study: Study, most: int = MOST_FEATURED) -> list[Finding]:
    return [overview.time_finding(study, profile) for profile in study.featured[:most]]
