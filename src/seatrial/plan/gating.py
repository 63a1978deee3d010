"""Whether a run is gated: something is stated that it must be held against, so it ends in go, no go or undecided."""

from collections.abc import Iterable

from seatrial.plan.point import SITE, PlannedPoint
from seatrial.plan.references import applies_to
from seatrial.system.axes import MODIFIER_AXES
from seatrial.system.suite import Suite
from seatrial.system.system_file import System

REGRESSION, ACCEPTANCE = "regression", "acceptance"


def needs_baseline(suite: Suite) -> bool:
    """Also under a modifier: it must not pass without a timing."""
    first, *suffixes = suite.name.split("-")
    return first == REGRESSION and set(suffixes) <= set(MODIFIER_AXES)


def has_site_reference(system: System, planned: PlannedPoint) -> bool:
    if planned.skipped:
        return any(applies_to(site, planned.point) for site in system.references)
    return any(reference.basis == SITE for reference in planned.references)


def is_gated(system: System, suite: Suite, points: Iterable[PlannedPoint], *, has_baseline: bool) -> bool:
    is_a_gate = has_baseline or needs_baseline(suite) or suite.name == ACCEPTANCE
    return is_a_gate or any(has_site_reference(system, planned) for planned in points)
