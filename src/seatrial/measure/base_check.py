"""The ReFrame test behind every experiment. A subclass's own sanity and references count beside seatrial's."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.backends import getlauncher
from reframe.core.builtins import parameter, run_after
from reframe.core.exceptions import PerformanceError, ReframeError, SanityError, SpawnedProcessError

from seatrial.judge.references import PointVerdict, Verdict, judge_point, medians, with_own_metrics
from seatrial.measure import entrance, own_judgement
from seatrial.measure.backends import ending_of
from seatrial.measure.deprecations import place_warnings_cheaply
from seatrial.measure.settings import reframe_name
from seatrial.plan.applications import declared_applications
from seatrial.plan.catalog import is_catalog_copy
from seatrial.plan.experiment import Experiment
from seatrial.plan.hosts import choose_hosts
from seatrial.plan.point import CannotRun, Point, Series
from seatrial.project import Project
from seatrial.results.store.formats import Record
from seatrial.run import signals
from seatrial.run.collect import Ending
from seatrial.run.header import header_options
from seatrial.run.ledger import JobLedger
from seatrial.run.script import RANK_WRAPPER, write_script
from seatrial.run.watch_slurm import SubmissionUnsure
from seatrial.system.network import fold_hosts
from seatrial.system.slurm import usable_nodes
from seatrial.util.errors import SeatrialError

place_warnings_cheaply()
_experiments: dict[str, type[Experiment]] = {}
_in_flight: list["Check"] = []


def points_of(experiment: type[Experiment]) -> Any:
    """The ReFrame parameter that holds the experiment's points in the suite."""
    return _parameter(experiment.__module__, lambda _: [experiment])


def declared_points(module_name: str) -> Any:
    """The same for all applications that the project declares in YAML."""
    return _parameter(module_name, declared_applications)


def _parameter(module_name: str, experiments: Callable[[Project], Sequence[type[Experiment]]]) -> Any:
    points: list[Point | None] = []
    if not is_catalog_copy(module_name):
        if entrance.current is None:
            raise SystemExit("seatrial: these checks need `reframe -C config/reframe.py`")
        # Planning comes first, since it explains a mistake in a declaration.
        planned = entrance.current.points
        own = {found.description.benchmark: found for found in experiments(entrance.current.project)}
        _experiments.update(own)
        points = [point for point in planned if point.benchmark in own]
        entrance.unloaded.update(filter(None, points))
    # ReFrame warns about a parameter without values.
    return parameter(points or [None], fmt=lambda point: str(point).replace(" ", ","))


def current_ledger() -> JobLedger:
    assert entrance.current is not None
    return entrance.current.ledger


def _variable_name(series: Series) -> str:
    size = f"_{series.bytes}B" if series.bytes is not None else ""
    return series.metric + size + (f"_{series.x:g}" if series.x is not None else "")


class Check(rfm.RunOnlyRegressionTest, special=True):  # type: ignore[misc, call-arg]
    """Subclass this with `point = points_of(YourExperiment)`."""

    valid_systems = ["*"]
    sourcesdir = None
    if TYPE_CHECKING:
        perf_variables: dict[str, Any]

    @run_after("init")  # type: ignore[untyped-decorator]
    def choose_toolchain(self) -> None:
        self.skip_if(self.point is None, "the suite has no point for this check")
        description = _experiments[self.point.benchmark].description
        assert entrance.current is not None
        self.descr = description.title
        self.tags |= {description.benchmark, description.subject, entrance.current.suite_tag} - {""}
        self.valid_prog_environs = [reframe_name(self.point.toolchain)]
        self._record: Record | None = None
        self._judging: Record | None = None
        self._has_judged = self._has_checked_sanity = False
        self.lent_variables: set[str] = set()
        """The experiment's figures that the check's `reference` names, and that so became performance variables."""

    @run_after("init", always_last=True)  # type: ignore[untyped-decorator]
    def note_as_loaded(self) -> None:
        entrance.unloaded.discard(self.point)

    @run_after("setup")  # type: ignore[untyped-decorator]
    def request_resources(self) -> None:
        signals.take_over()
        ledger = current_ledger()
        system, point, planned = ledger.system, self.point, ledger.planned[self.point.id]
        if not ledger.is_pending(planned):
            self._repeat_verdict()
        experiment = _experiments[point.benchmark].create(system, ledger.as_given(planned).settings)
        self._attempt = ledger.prepare(planned, experiment, Path(self.stagedir))
        self.num_tasks, self.num_tasks_per_node = point.ranks, point.ppn
        whole_slurm_nodes = system.scheduler.kind == "slurm" and system.scheduler.exclusive
        self.num_cpus_per_task = None if whole_slurm_nodes else point.threads
        self.exclusive_access = system.scheduler.exclusive
        self.time_limit = 60 * planned.minutes
        self.job.launcher, self.job._sched_access = getlauncher("local")(), []
        self.job.options += header_options(system, point)
        self.job._name = self._attempt.submission.job_name
        self.job.scheduler.watcher = ledger.watcher

    def _write_job(self) -> None:
        """Just before submission, since the choice of nodes depends on which are idle."""
        ledger, experiment = current_ledger(), self._attempt.experiment
        system, planned = (
            ledger.system,
            ledger.as_given(self._attempt.planned).on(self._attempt.submission.asked_hosts),
        )
        hosts = ""
        if planned.hosts:
            hosts = fold_hosts(choose_hosts(system.network, planned.hosts, planned.point.nodes, usable_nodes(system)))
            self.job.options += [f"--nodelist={hosts}"]
        manifest, arguments = ledger.manifests[planned.point.toolchain], list(experiment.arguments(planned.point))
        staging, attempt = experiment.staging(planned.point), self._attempt.submission.attempt
        script = write_script(system, manifest, planned, arguments, attempt, hosts, staging)
        texts = {**experiment.input_files(planned.point), RANK_WRAPPER: script.rank_wrapper}
        _fill(Path(self.stagedir), texts, staging.links)
        self.prerun_cmds.extend(script.before)
        self.executable = script.launch
        self.postrun_cmds[:] = [*script.after, *self.postrun_cmds, script.end]

    def _repeat_verdict(self) -> None:
        """A point that is not measured now must not look better than it is."""
        result = current_ledger().verdict(current_ledger().planned[self.point.id])
        if result.verdict is Verdict.MISSED:
            raise PerformanceError(f"measured earlier under this label: {result.reason}")
        if result.verdict.fails_gate:
            raise SanityError(result.reason)
        self.skip(result.planned.skipped or f"measured earlier under this label: {result.verdict}")

    def run(self) -> None:
        if self.is_dry_run():
            self._write_job()
            super().run()
            return
        ledger = current_ledger()
        if self.point in ledger.ended:
            self._adopt()
            return
        alone = ledger.scheduler == "local" or self._attempt.experiment.description.runs_alone
        if alone:
            wait_for_jobs()
        ledger.announce(self._attempt)
        try:
            self._write_job()
            super().run()
        except SubmissionUnsure as error:
            ledger.stop(str(error))
            raise
        except (CannotRun, SeatrialError, SpawnedProcessError) as error:
            self._record = ledger.conclude(
                self._attempt, Ending(f"not submitted: {error}", interrupted=True), self._judged
            )
            raise SanityError(self._record.reason) from None
        ledger.update(self._attempt, job_id=self.job.jobid)
        _in_flight.append(self)
        if alone:
            wait_for_jobs()

    def _adopt(self) -> None:
        """The hooks have prepared a new folder, so the old job's files appear in it."""
        self._attempt, self.job.seatrial_ending = current_ledger().adopt(self._attempt)
        for path in self._attempt.stage.iterdir():
            link = Path(self.stagedir, path.name)
            shutil.rmtree(link, ignore_errors=True)
            link.unlink(missing_ok=True)
            link.symlink_to(path)
        self.job._jobid = self._attempt.submission.job_id or self._attempt.submission.job_name
        _in_flight.append(self)

    def run_complete(self) -> bool:
        if not super().run_complete():
            return False
        self.store_result()
        if self._has_another_job():
            return False
        if self._has_judged:
            hooks = self.pipeline_hooks()
            for hook in (hook for stage in own_judgement.STAGES for hook in hooks.get(stage, ())):
                self.disable_hook(hook.__name__)
        return True

    def _has_another_job(self) -> bool:
        return False

    def store_result(self) -> None:
        if any(check is self for check in _in_flight):
            _in_flight[:] = [check for check in _in_flight if check is not self]
            try:
                self._record = current_ledger().conclude(self._attempt, ending_of(self.job), self._judged)
            except Exception as error:
                # Sanity fails instead: after an error in this stage, ReFrame waits forever for the job's slot.
                current_ledger().stop(f"the result of `{self.point}` could not be stored: {error}")

    def _judged(self, record: Record) -> Record:
        self._judging, self._has_judged, self.job._exitcode = record, True, 0
        try:
            return own_judgement.judged(self, record)
        finally:
            self._judging = None

    def check_sanity(self) -> None:
        if self._judging and hasattr(self, "_rfm_sanity"):
            # ReFrame puts the function's value there, and would refuse both for a group's next job.
            if self._has_checked_sanity:
                self.__dict__.pop("sanity_patterns", None)
            self._has_checked_sanity = True
            super().check_sanity()
        elif self._judging and hasattr(self, "sanity_patterns"):
            super().check_sanity()
        elif not (self._judging or self.is_dry_run() or (self._record and self._record.status == "ok")):
            raise SanityError(self._record.reason if self._record else "no result was stored")

    def check_performance(self) -> None:
        if self._judging:
            self._check_own_performance(self._judging)
        elif self._record and self._record.status == "ok":
            run = with_own_metrics(self._attempt.run, [self._record])
            self._show(judge_point(self._attempt.planned, run.experiments[self.point.benchmark], [self._record]))

    def _own_references(self) -> dict[str, Any]:
        scope, references = self.current_partition.fullname, self._resolve_reference()
        names = {key.rpartition(":")[2] for key in references}
        return {name: references[f"{scope}:{name}"] for name in names if f"{scope}:{name}" in references}

    def _figures(self, record: Record) -> dict[str, Any]:
        units = {row.metric: row.unit for row in record.rows}
        return {
            _variable_name(series): sn.make_performance_function(sn.defer(value), units[series.metric])
            for series, value in medians([record]).items()
            if series.metric not in record.own_metrics
        }

    def _check_own_performance(self, record: Record) -> None:
        self._perfvalues.clear()
        variables = getattr(self, "perf_patterns", None) or self.perf_variables
        if named := self._own_references().keys() - (variables.keys() - self.lent_variables):
            lent = {name: figure for name, figure in self._figures(record).items() if name in named}
            variables.update(lent)
            self.lent_variables = set(lent)
        try:
            super().check_performance()
        finally:
            # ReFrame has turned them into variables, and would refuse both from now on.
            self.perf_patterns = None

    def _show(self, result: PointVerdict) -> None:
        """In ReFrame's own output and logs. What decides is on record already."""
        if result.verdict is Verdict.FAILED:
            raise SanityError(result.reason)
        if self.point.profiled:
            return
        self.perf_variables = self._figures(result.records[-1]) | dict(self.perf_variables)
        references = {}
        # ReFrame takes one reference for each series, so one that is missed, or else certain, comes last.
        ranked = sorted(result.comparisons, key=lambda own: (own.verdict is Verdict.MISSED, not own.reference.guessed))
        for comparison in ranked:
            reference, name = comparison.reference, _variable_name(comparison.reference.series)
            self.perf_variables[f"{name}_pct"] = sn.make_performance_function(sn.defer(comparison.percent), "%")
            margin = None if reference.guessed else reference.limit / reference.nominal - 1
            bounds = (None, margin) if comparison.metric.better == "lower" else (margin, None)
            references[name] = (reference.nominal, *bounds, comparison.metric.unit)
        self.reference = {"*": {} if result.is_disturbed else references | self._own_references()}
        self.require_reference = False
        if result.verdict is not Verdict.PASS:
            self.logger.info(f"{self.point}: {result.verdict}" + (f": {result.reason}" if result.reason else ""))
        super().check_performance()


def _fill(stage: Path, texts: Mapping[str, str], links: Mapping[str, Path]) -> None:
    for name in (*texts, *links):
        path = stage / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if name in texts:
            path.write_text(texts[name])
        else:
            path.symlink_to(links[name])


def wait_for_jobs(of: Callable[[Point], bool] = lambda _: True) -> None:
    """Whatever ReFrame's execution policy, nothing else starts until the jobs in flight are on record."""
    for check in [check for check in _in_flight if of(check.point)]:
        try:
            check.job.wait()
        except ReframeError as error:
            check.job.seatrial_ending = Ending(str(error))
        check.store_result()
