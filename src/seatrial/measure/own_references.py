"""A test's own `reference`: what of it applies here, and what can never apply."""

from collections.abc import Collection
from functools import cache
from typing import Any

from seatrial.measure.context import current_context
from seatrial.measure.internals import references_of
from seatrial.measure.settings import partition_name, system_name
from seatrial.plan.request import own_systems


def applying_references(check: Any) -> dict[str, Any]:
    """By variable."""
    scope, references = check.current_partition.fullname, references_of(check)
    names = {key.rpartition(":")[2] for key in references}
    return {name: references[f"{scope}:{name}"] for name in names if f"{scope}:{name}" in references}


def stray_reference(check: Any, variables: Collection[str]) -> str:
    """Names a reference that was most likely meant for one of the variables, and that ReFrame passes over."""
    applying = applying_references(check).keys()
    lacking = set(variables) - applying
    if (unknown := sorted(applying - set(variables))) and (lacking or applying.isdisjoint(variables)):
        return f"its reference names {unknown[0]}, which is no performance variable"
    for scope, _, name in sorted(key.rpartition(":") for key in references_of(check)):
        if name not in applying and (name in lacking or not applying) and scope not in known_places():
            here = check.current_partition.fullname
            return f"its reference for {name} is keyed to {scope}, which no system file has; this is {here}"
    return ""


@cache
def known_places() -> set[str]:
    """The systems and partitions of the project's system files, and those that these name as `reframe.others`."""
    systems = [current_context().system, *own_systems(current_context().project)]
    return {name for each in systems for name in (system_name(each), partition_name(each), *each.reframe.others)}
