"""seatrial tune: from the stored allreduce results to a system's tuning file."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence

import yaml

from seatrial.analyse.compare import Contrast
from seatrial.analyse.estimates import LEAST_REPEATS
from seatrial.analyse.reductions import duel, is_testable, size_of, switched_sizes, winning_ranges
from seatrial.analyse.series import summarise
from seatrial.cli.selection import stored_systems
from seatrial.plan.tuning import RULES_VARIABLE, library_rules, tuning_file
from seatrial.project import Project
from seatrial.results.store.export import records_table
from seatrial.results.store.formats import Record, Run
from seatrial.results.store.store import Store
from seatrial.system.loading import load
from seatrial.system.schema import CONFIG_VERSION
from seatrial.system.tuning import OPERATIONS, SizeRange, TunedLayout, Tuning
from seatrial.util.errors import UsageError
from seatrial.util.files import write_atomically
from seatrial.util.grouping import grouped
from seatrial.util.messages import print_table

log = logging.getLogger(__name__)
_COLUMNS = (
    *("system", "toolchain", "nodes", "ppn", "threads", "binding"),
    *("operation", "algorithm", "from_bytes", "to_bytes", "least_speedup", "most_speedup"),
)
_HEADING = """\
# Written by `seatrial tune`. Review it, edit it and commit it.
# In these ranges Rabenseifner's algorithm beat the MPI's own by more than the noise. Other sizes stay with the MPI.
"""


def run(arguments: Namespace) -> int:
    project = Project.here()
    store = Store(project.results)
    found = (_latest_results(store, system, arguments) for system in stored_systems(project, arguments))
    if not (measured := list(filter(None, found))):
        asked = " with that suite and label" if arguments.suite or arguments.label else ""
        raise UsageError(f"results/ holds no allreduce result of the plain variant{asked}; run a suite that has one")
    tuned = {source.system.name: own for source, records in measured if (own := list(_layouts(source, records)))}
    if not tuned:
        raise UsageError("no layout could be tuned")
    for system, layouts in tuned.items():
        _save(project, system, layouts)
    print_table(_COLUMNS, [row for system, layouts in tuned.items() for each in layouts for row in _rows(system, each)])
    return 0


def _latest_results(store: Store, system: str, arguments: Namespace) -> tuple[Run, list[Record]] | None:
    """From one run alone, since the software may have changed between two."""
    for candidate in store.newest_first(system):
        is_asked = arguments.suite in (None, candidate.suite.name) and arguments.label in (None, candidate.label)
        if is_asked and "allreduce" in candidate.experiments:
            valid = (record for record in store.records(system, candidate.id) if record.status == "ok")
            valid = (record for record in valid if not record.point.profiled)
            if records := [each for each in valid if (each.point.benchmark, each.point.variant) == ("allreduce", "")]:
                return candidate, records
    return None


def _layouts(source: Run, records: Sequence[Record]) -> Iterator[TunedLayout]:
    if any("oversubscribed" in record.flags for record in records):
        log.warning("%s: measured on shared cores, so the ranges may not hold on free ones", source.system.name)
    for point, jobs in grouped(records, lambda record: record.point.model_copy(update={"job": 0})).items():
        results = summarise(records_table(jobs))
        duels = {operation: duel(results, operation) for operation in OPERATIONS}
        if not all(map(is_testable, duels.values())):
            log.warning("%s is left out: it takes %d repeats to tell a gain from noise", point, LEAST_REPEATS)
            continue
        if any(switched_sizes(results, operation) for operation in OPERATIONS):
            log.warning("%s is left out: the tuning library was preloaded, and hid the MPI's own times", point)
            continue
        yield TunedLayout.model_validate(
            point.model_dump(include={"toolchain", "nodes", "ppn", "threads", "binding"})
            | {"run": source.id, "mpi": " ".join(jobs[-1].provenance.mpi.split())}
            | {operation: list(map(_size_range, winning_ranges(own))) for operation, own in duels.items()}
        )


def _size_range(wins: Sequence[Contrast]) -> SizeRange:
    speedups = [round(win.speedup.value, 2) for win in wins]
    return SizeRange(
        from_bytes=size_of(wins[0]), to_bytes=size_of(wins[-1]), least_speedup=min(speedups), most_speedup=max(speedups)
    )


def _save(project: Project, system: str, layouts: Sequence[TunedLayout]) -> None:
    """Layouts that the run did not measure keep their earlier tuning."""
    path = tuning_file(project, system)
    earlier = load(path, Tuning).layouts if path.exists() else ()
    merged = {layout.key: layout for layout in (*earlier, *layouts)}
    tuning = Tuning(version=CONFIG_VERSION, layouts=tuple(merged[key] for key in sorted(merged)))
    content = tuning.model_dump(mode="json", exclude_none=True)
    write_atomically(path, _HEADING + yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=120))
    for layout in layouts:
        if rules := library_rules(layout):
            log.info("%s: %s='%s'", layout, RULES_VARIABLE, rules)
    kept = f"; layouts kept from before: {len(merged) - len(layouts)}" if len(merged) > len(layouts) else ""
    log.info("wrote %s from run %s%s", path.relative_to(project.root), layouts[0].run, kept)


def _rows(system: str, layout: TunedLayout) -> Iterator[list[object]]:
    for operation, ranges in layout.ranges.items():
        start = [system, *layout.key, operation]
        if not ranges:
            yield [*start, "mpi", None, None, None, None]
        for sizes in ranges:
            yield [*start, "rabenseifner", sizes.from_bytes, sizes.to_bytes, sizes.least_speedup, sizes.most_speedup]
