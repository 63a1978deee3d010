"""Refusing a reference of the system file that could never apply, as after a typing error."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from seatrial.plan.catalog import Catalog
from seatrial.plan.one_point import plan_point
from seatrial.plan.point import PlannedPoint
from seatrial.plan.references import applies_to, named, site_series
from seatrial.plan.request import Sourced
from seatrial.plan.surveys import on_every_node
from seatrial.plan.sweeps import Expansion
from seatrial.project import Project
from seatrial.system.loading import Location, load, problem_in, validate, yaml_files
from seatrial.system.suite import Suite
from seatrial.system.system_file import REFERENCE_AXES, SiteReference
from seatrial.util.errors import UsageError

_MOST_NAMED = 12


def refuse_unusable(project: Project, sourced: Sourced, catalog: Catalog, unused: tuple[SiteReference, ...]) -> None:
    """`unused` are those that the suite at hand does not use. Each must fit a point of some other suite."""
    for site in unused:
        seen: list[PlannedPoint] = []
        for planned, is_used in _points(project, sourced, catalog, site):
            if is_used:
                break
            seen.append(planned)
        else:
            at: Location = ["references", sourced.system.references.index(site)]
            raise problem_in(sourced.system_file, at, f"no suite measures what this reference names{_hint(site, seen)}")


def _points(
    project: Project, sourced: Sourced, catalog: Catalog, site: SiteReference
) -> Iterator[tuple[PlannedPoint, bool]]:
    """Every suite's points of the reference's benchmark on the whole system, each with whether it applies there."""
    nodes = sourced.system.network.nodes
    for path in yaml_files(project.layers("config/suites")).values():
        # A mistake in another suite is for its own start to report.
        with suppress(UsageError):
            other = replace(sourced, suite=load(path, Suite), suite_file=path)
            for entry in (each for each in other.suite.entries() if each.benchmark == site.benchmark):
                experiment = validate(entry.settings, catalog[entry.benchmark].experiment, path).on(other.system)
                if set(entry.case or ()) - set(experiment.cases):
                    continue
                if experiment.description.survey:
                    expansion = on_every_node(experiment, entry, other, nodes, named=False)
                else:
                    expansion = Expansion(experiment, entry, min(nodes, entry.most_nodes or nodes))
                for combination in expansion:
                    planned = plan_point(experiment, combination, entry, other, expansion.most_nodes)
                    if planned.skipped:
                        yield planned, applies_to(site, planned.point)
                    else:
                        yield planned, any(own == site for own, _ in site_series(experiment, planned.point))


def _hint(site: SiteReference, seen: list[PlannedPoint]) -> str:
    """The first key whose value no point has, among those that agree in the keys before it."""
    for axis in REFERENCE_AXES:
        if (wanted := getattr(site, axis)) is None or not seen:
            continue
        values = sorted(
            {named(planned.point, axis) for planned in seen}, key=lambda value: (len(str(value)), str(value))
        )
        if wanted not in values:
            return f": its {axis} is {wanted}, and they have {', '.join(map(str, values[:_MOST_NAMED]))}"
        seen = [planned for planned in seen if named(planned.point, axis) == wanted]
    return "; check its metric, variant, bytes and x against `seatrial export`"
