"""From a suite and a system to a draft of their points."""

from itertools import islice

from seatrial.config.loading import problem_in, validate
from seatrial.config.system import SiteReference
from seatrial.errors import UsageError, unknown
from seatrial.plan.baseline import entries_of, load_baseline, with_floors
from seatrial.plan.catalog import Catalog, load_catalog
from seatrial.plan.draft import Draft
from seatrial.plan.groups import described_hosts
from seatrial.plan.names import check_names
from seatrial.plan.one_point import plan_point
from seatrial.plan.point import PlannedPoint
from seatrial.plan.references import site_series
from seatrial.plan.request import Request, Sourced, find
from seatrial.plan.surveys import on_every_node, with_hosts
from seatrial.plan.sweeps import combinations_of
from seatrial.project import Project
from seatrial.slurm import allocated_nodes

MOST_POINTS = 100_000


def draft_plans(project: Project, request: Request) -> list[Draft]:
    """One for each system of the request."""
    project.require_usable_paths()
    drafts = [with_baseline(project, _drafted(each, load_catalog(project), request)) for each in find(project, request)]
    for draft in drafts:
        draft.warn()
    for name in request.only:
        if name not in drafts[0].experiments:
            raise UsageError(f"only: in the suite {request.suite}, {unknown('benchmark', name, drafts[0].experiments)}")
    return drafts


def _drafted(sourced: Sourced, catalog: Catalog, request: Request) -> Draft:
    sourced, named_hosts = with_hosts(sourced, catalog, request.hosts)
    return draft_plan(sourced, catalog, named_hosts)


def with_baseline(project: Project, draft: Draft) -> Draft:
    """With the references from its system's baseline."""
    entries = entries_of(load_baseline(project, draft.system.name), draft.suite.name)
    points = (
        with_floors(planned, draft.experiments[entry.benchmark], entry.series)
        if (entry := entries.get(planned.point.first_job)) and planned.is_runnable
        else planned
        for planned in draft.points
    )
    return draft.model_copy(update={"points": tuple(points)}) if entries else draft


def draft_plan(sourced: Sourced, catalog: Catalog, named_hosts: str = "") -> Draft:
    check_names(sourced, catalog)
    system, suite = sourced.system, sourced.suite
    all_nodes = allocated_nodes(system) or system.network.nodes
    has_profiles = any(True in (entry.profile or ()) for entry in suite.entries())
    points: dict[str, PlannedPoint] = {}
    applied: set[SiteReference] = set()
    for index, entry in enumerate(suite.entries()):
        at: list[int | str] = ["experiments", index]
        most_nodes = min(all_nodes, entry.most_nodes or all_nodes)
        declared = catalog[entry.benchmark].experiment
        experiment = validate(entry.settings, declared, sourced.suite_file, [*at, "settings"]).on(system)
        if experiment.description.survey:
            hosts = sourced.hosts or described_hosts(system.network)
            # Nodes that were named are all tested, also in a rehearsal.
            most_nodes = all_nodes if named_hosts else most_nodes
            found = on_every_node(experiment, entry, hosts[: None if named_hosts else entry.most_nodes], most_nodes)
        else:
            found = combinations_of(experiment, entry, most_nodes)
        combinations = list(islice(found, MOST_POINTS + 1))
        if len(points) + len(combinations) > MOST_POINTS:
            raise problem_in(sourced.suite_file, at, f"the suite has more than {MOST_POINTS:,} points")
        for combination in combinations:
            planned = plan_point(experiment, combination, entry, sourced, most_nodes)
            if entry.size and planned.is_runnable and planned.point.size is None:
                raise problem_in(sourced.suite_file, [*at, "size"], f"{entry.benchmark} takes no size")
            earlier = points.setdefault(planned.point.id, planned)
            if planned.point.profiled and not (earlier.flops_per_byte and planned.flops_per_byte):
                stated = {"flops_per_byte": earlier.flops_per_byte or planned.flops_per_byte}
                earlier, planned = earlier.model_copy(update=stated), planned.model_copy(update=stated)
            if earlier.is_runnable and planned.is_runnable and earlier != planned:
                message = f"repeats the point `{planned.point}` with other settings, repeats or minutes"
                raise problem_in(sourced.suite_file, at, message)
            twin = points.get(planned.point.twin.id) if has_profiles else None
            if twin and twin.is_runnable and planned.is_runnable and twin.settings != planned.settings:
                message = f"`{planned.point}` must have the same settings profiled and timed, or the two do not compare"
                raise problem_in(sourced.suite_file, at, message)
            if planned.is_runnable:
                points[planned.point.id] = planned
                applied.update(site for site, _ in site_series(experiment, planned.point))
    used = {entry.benchmark: catalog[entry.benchmark].experiment for entry in suite.experiments}
    return Draft(
        system=system,
        suite=suite,
        experiments={name: experiment.description for name, experiment in used.items()},
        software={name: experiment.software for name, experiment in used.items()},
        check_files={name: catalog[name].file for name in used},
        points=tuple(points.values()),
        hosts=named_hosts,
        unused_references=tuple(site for site in system.references if site.benchmark in used and site not in applied),
    )
