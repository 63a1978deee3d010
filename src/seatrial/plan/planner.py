"""From a suite and a system to a draft of their points."""

from seatrial.plan.baseline import entries_of, load_baseline, with_floors
from seatrial.plan.catalog import Catalog, load_catalog, ordinary_tests
from seatrial.plan.draft import Draft
from seatrial.plan.names import check_names
from seatrial.plan.one_point import plan_point
from seatrial.plan.point import PlannedPoint
from seatrial.plan.references import applies_to, site_series
from seatrial.plan.request import Request, Sourced, find
from seatrial.plan.surveys import on_every_node, with_hosts
from seatrial.plan.sweeps import Expansion
from seatrial.plan.unused_references import refuse_unusable
from seatrial.project import Project
from seatrial.system.loading import Location, problem_in, validate
from seatrial.system.slurm import allocated_nodes
from seatrial.system.system_file import SiteReference
from seatrial.util.errors import UsageError, unknown
from seatrial.util.files import digest

MOST_POINTS = 100_000


def draft_plans(project: Project, request: Request) -> list[Draft]:
    """One for each system of the request."""
    project.require_usable_paths()
    drafts = [with_baseline(project, _drafted(project, each, request)) for each in find(project, request)]
    for draft in drafts:
        draft.warn()
    for name in request.only:
        if name not in drafts[0].experiments:
            raise UsageError(f"only: in the suite {request.suite}, {unknown('benchmark', name, drafts[0].experiments)}")
    return drafts


def _drafted(project: Project, sourced: Sourced, request: Request) -> Draft:
    catalog = load_catalog(project)
    sourced, named_hosts = with_hosts(sourced, catalog, request.hosts)
    draft = draft_plan(sourced, catalog, named_hosts)
    refuse_unusable(project, sourced, catalog, draft.unused_references)
    names = {path: tuple(test.__name__ for test in tests) for path, tests in ordinary_tests(project).items()}
    return draft.model_copy(update={"site_tests": names})


def with_baseline(project: Project, draft: Draft) -> Draft:
    """With the references from its system's baseline."""
    entries = entries_of(load_baseline(project, draft.system.name), draft.suite.name)
    points = (
        with_floors(planned, draft.experiments[entry.benchmark], entry.series)
        if (entry := entries.get(planned.point.first_job)) and planned.is_runnable
        else planned
        for planned in draft.points
    )
    runs = sorted({name for entry in entries.values() for series in entry.series for name in series.measured})
    return draft.model_copy(update={"points": tuple(points), "baseline_runs": tuple(runs)}) if entries else draft


def draft_plan(sourced: Sourced, catalog: Catalog, named_hosts: str = "") -> Draft:
    check_names(sourced, catalog)
    system, suite = sourced.system, sourced.suite
    has_profiles = any(True in (entry.profile or ()) for entry in suite.entries())
    points: dict[str, PlannedPoint] = {}
    applied: set[SiteReference] = set()
    for at, expansion in _expansions(sourced, catalog, named_hosts):
        experiment, entry = expansion.experiment, expansion.entry
        for combination in expansion:
            planned = plan_point(experiment, combination, entry, sourced, expansion.most_nodes)
            if planned.is_runnable and (judged_by := catalog[entry.benchmark].own_judgement):
                planned = planned.model_copy(update={"inputs": digest(planned.inputs, judged_by)})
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
            else:
                applied.update(site for site in system.references if applies_to(site, planned.point))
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


def _expansions(sourced: Sourced, catalog: Catalog, named_hosts: str) -> list[tuple[Location, Expansion]]:
    """Each experiment's, with its place in the suite. Too many points are refused before any is planned."""
    all_nodes = allocated_nodes(sourced.system) or sourced.system.network.nodes
    found: list[tuple[Location, Expansion]] = []
    room = MOST_POINTS
    for index, entry in enumerate(sourced.suite.entries()):
        at: Location = ["experiments", index]
        declared = catalog[entry.benchmark].experiment
        experiment = validate(entry.settings, declared, sourced.suite_file, [*at, "settings"]).on(sourced.system)
        if experiment.description.survey:
            expansion = on_every_node(experiment, entry, sourced, all_nodes, named=bool(named_hosts))
        else:
            expansion = Expansion(experiment, entry, min(all_nodes, entry.most_nodes or all_nodes))
        room -= expansion.count(room)
        if room < 0:
            raise problem_in(sourced.suite_file, at, f"the suite has more than {MOST_POINTS:,} points")
        found.append((at, expansion))
    return found
