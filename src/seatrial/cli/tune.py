"""seatrial tune: from the stored allreduce results to a system's tuning file."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence

import yaml

from seatrial.analyse.findings import CannotTune
from seatrial.analyse.folders import Folder, folder_of
from seatrial.analyse.summary import summarise
from seatrial.cli.selection import stored_systems
from seatrial.plan.modifiers.tuning import RULES_VARIABLE, library_rules, tuning_file
from seatrial.project import Project
from seatrial.results.store.export import records_table
from seatrial.results.store.formats import Record, Run
from seatrial.results.store.store import Store
from seatrial.system.loading import load
from seatrial.system.schema import CONFIG_VERSION
from seatrial.system.tuning import OPERATIONS, TUNED_AXES, SizeRange, TunedLayout, Tuning
from seatrial.util.errors import UsageError
from seatrial.util.files import write_atomically
from seatrial.util.grouping import grouped
from seatrial.util.messages import print_table

log = logging.getLogger(__name__)
_COLUMNS = (
    *("system", *TUNED_AXES),
    *("operation", "algorithm", "from_bytes", "to_bytes", "least_speedup", "most_speedup"),
)
_HEADING = """\
# Written by `seatrial tune`. Review it, edit it and commit it.
# In these ranges Rabenseifner's algorithm beat the MPI's own by more than the noise. Other sizes stay with the MPI.
"""


def run(arguments: Namespace) -> int:
    project = Project.here()
    store = Store(project.results)
    found = (_latest_results(project, store, system, arguments) for system in stored_systems(project, arguments))
    if not (measured := list(filter(None, found))):
        asked = " with that suite and label" if arguments.suite or arguments.label else ""
        raise UsageError(
            f"results/ holds no {' or '.join(OPERATIONS)} result of the plain variant{asked}; run a suite that has one"
        )
    tuned = {each[0].system.name: own for each in measured if (own := list(_layouts(*each)))}
    if not tuned:
        raise UsageError("no layout could be tuned")
    for system, layouts in tuned.items():
        _save(project, system, layouts)
    print_table(_COLUMNS, [row for system, layouts in tuned.items() for each in layouts for row in _rows(system, each)])
    return 0


def _latest_results(
    project: Project, store: Store, system: str, arguments: Namespace
) -> tuple[Run, Folder, list[Record]] | None:
    """Of an experiment whose analysis defines `tuning`. From one run alone, since the software may have changed."""
    for candidate in store.newest_first(system):
        if arguments.suite in (None, candidate.suite.name) and arguments.label in (None, candidate.label):
            for name in candidate.experiments:
                if (folder := folder_of(project, name)) and hasattr(folder.analysis, "tuning"):
                    own = (each for each in store.records(system, candidate.id) if each.point.benchmark == name)
                    timed = (each for each in own if each.status == "ok" and each.point.is_timed)
                    if records := [each for each in timed if not each.point.variant]:
                        return candidate, folder, records
    return None


def _layouts(source: Run, folder: Folder, records: Sequence[Record]) -> Iterator[TunedLayout]:
    assert folder.analysis
    if any("oversubscribed" in record.flags for record in records):
        log.warning("%s: measured on shared cores, so the ranges may not hold on free ones", source.system.name)
    for point, jobs in grouped(records, lambda record: record.point.first_job).items():
        with folder.blamed(str(folder.analysis.__file__)):
            try:
                ranges = folder.analysis.tuning(summarise(records_table(jobs))).round(2)
            except CannotTune as reason:
                log.warning("%s is left out: %s", point, reason)
                continue
            sizes = {name: ranges[ranges["operation"] == name][list(SizeRange.model_fields)] for name in OPERATIONS}
            layout = TunedLayout.model_validate(
                point.model_dump(include=set(TUNED_AXES))
                | {"run": source.id, "mpi": " ".join(jobs[-1].provenance.mpi.split())}
                | {name: own.to_dict("records") for name, own in sizes.items()}
            )
        yield layout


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
