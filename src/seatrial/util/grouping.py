"""Grouping and picking that keep the order."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Group = TypeVar("Group", bound=Hashable)


def grouped(items: Iterable[Item], by: Callable[[Item], Group]) -> dict[Group, list[Item]]:
    """Groups and their members keep their order."""
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return dict(groups)


def weighted_middle(items: Sequence[Item], weight: Callable[[Item], float]) -> Item:
    """The one at which half of all the weight is reached."""
    left = sum(map(weight, items)) / 2
    return next(item for item in items if (left := left - weight(item)) <= 0)
