"""Writing a baseline file, in a layout whose changes are easy to review."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from seatrial.plan.baseline import series_of
from seatrial.system.baseline import Acceptance, AcceptedRun, Baseline, BaselinePoint
from seatrial.util.files import write_atomically

_HEADING = """\
# Written by `seatrial baseline`. Review it and commit it: later runs are judged against it.
# To stop judging a series, delete its entry. The command keeps no comments; give it a --note instead.
"""


def merged(
    baseline: Baseline, entries: Iterable[BaselinePoint], runs: Mapping[str, AcceptedRun], why: Acceptance
) -> Baseline:
    """A series of `entries` takes the place of the one that it matches. Runs that no series needs are forgotten."""
    points = {(entry.suite, *entry.axes.values()): entry for entry in baseline.points}
    for entry in entries:
        earlier = points.get(key := (entry.suite, *entry.axes.values()), entry)
        series = {series_of(each): each for each in (*earlier.series, *entry.series)}
        used = {name for each in series.values() for name in each.measured}
        facts = {name: own for name, own in (earlier.facts | entry.facts).items() if name in used}
        points[key] = entry.model_copy(update={"series": tuple(series.values()), "facts": facts})
    used = {name for entry in points.values() for each in entry.series for name in each.measured}
    return Baseline(
        version=baseline.version,
        accepted=(*baseline.accepted, why),
        runs={name: run for name, run in {**baseline.runs, **runs}.items() if name in used},
        points=tuple(points.values()),
    )


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """Lists of values stay on one line, and each fact has a line of its own."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_list(self, data: Iterable[object]) -> yaml.SequenceNode:
        is_flat = not any(isinstance(item, dict) for item in data)
        node: yaml.SequenceNode = self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_flat)
        return node


_Dumper.add_representer(list, _Dumper.represent_list)


def save_baseline(path: Path, baseline: Baseline) -> None:
    content = json.loads(baseline.model_dump_json(exclude_defaults=True))
    write_atomically(
        path, _HEADING + yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**16)
    )
