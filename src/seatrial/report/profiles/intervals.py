"""How long the ranks go on before they next meet in a collective."""

from collections.abc import Iterator
from operator import attrgetter

from seatrial.analyse.profile import Profile
from seatrial.analyse.profile_parts import Intervals
from seatrial.report import drawing, marks, wording
from seatrial.report.analyses.application import profile_name
from seatrial.report.document import Block, Figure, Finding, Findings
from seatrial.report.downloads import as_csv
from seatrial.report.profiles import pictures
from seatrial.report.profiles.study import Study
from seatrial.util.grouping import weighted_middle

# One call that closes a run, or opens it, says nothing about its rhythm.
_LEAST_INTERVALS = 3


def blocks(study: Study) -> Iterator[Block]:
    shown = [profile for profile in study.leading if _count(profile) >= _LEAST_INTERVALS][: len(study.featured)]
    if shown:
        yield _figure(study, shown)
    if own := [each for each in study.leading if each in shown or (each in study.featured and each.origin != "mpiP")]:
        yield Findings([Finding(_text(each), topic=profile_name(each), scope=study.remarks(each)) for each in own])


def _count(profile: Profile) -> float:
    return sum(each.count for each in profile.intervals)


def _figure(study: Study, shown: list[Profile]) -> Figure:
    styles = {profile_name(profile): marks.program_style(index) for index, profile in enumerate(shown)}
    lengths = {profile_name(own): [(each.mean_seconds, each.count) for each in own.intervals] for own in shown}
    rows = (
        study.columns(profile) | {"from_seconds": each.least_seconds, "count": each.count, "seconds": each.seconds}
        for profile in study.profiles
        for each in profile.intervals
    )
    caption = (
        "From the end of one collective to the start of the next, in bins that span a factor of two. The shorter "
        "these are, the more a delay on one core holds up all the others."
    )
    return Figure(
        "Time between collectives",
        wording.sentences(caption, study.left_out(len(shown))),
        [pictures.draw_intervals(lengths, styles)],
        drawing.draw_legend(styles),
        as_csv(study.file("time-between-collectives"), rows),
    )


def _length(found: Intervals) -> str:
    return f"{wording.duration(found.least_seconds)} to {wording.duration(2 * found.least_seconds)}"


def _text(profile: Profile) -> str:
    if not profile.collectives:
        return f"It calls no collective in the {wording.duration(profile.seconds)} that were profiled."
    if (count := _count(profile)) < _LEAST_INTERVALS:
        return f"Its ranks meet in too few collectives in {wording.duration(profile.seconds)} to show a rhythm."
    by_count, by_time = (weighted_middle(profile.intervals, attrgetter(name)) for name in ("count", "seconds"))
    text = f"Of a rank's {count:,.0f} intervals, the median lasts {_length(by_count)}"
    return (
        f"{text}."
        if by_time is by_count
        else f"{text}, but at least half the time passes in those of {wording.duration(by_time.least_seconds)} or more."
    )
