"""A quick reader for large YAML files, such as a baseline of thousands of series. PyYAML's own takes minutes."""

from typing import Any

import yaml
from yaml import CollectionStartEvent, MappingEndEvent, ScalarEvent, SequenceEndEvent

from seatrial.util.limits import MOST_NESTING

_SPECIAL = frozenset({"", "~", "null", "Null", "NULL", "<<"})


def read_plain(text: str) -> dict[str, Any] | None:
    """Mappings and lists of text. None for anything else or any fault, which the careful reader then deals with."""
    if not yaml.__with_libyaml__:
        return None
    items: list[Any] = []
    outer: list[list[Any]] = []
    try:
        for event in iter(yaml.CSafeLoader(text).get_event, None):
            if isinstance(event, ScalarEvent):
                if event.tag or (event.value in _SPECIAL and not event.style):
                    return None
                items.append(event.value)
            elif isinstance(event, CollectionStartEvent):
                if event.tag or len(outer) + 1 >= MOST_NESTING:
                    return None
                outer.append(items)
                items = []
            elif isinstance(event, SequenceEndEvent):
                outer[-1].append(items)
                items = outer.pop()
            elif isinstance(event, MappingEndEvent):
                outer[-1].append(mapping := dict(zip(items[::2], items[1::2], strict=True)))
                if 2 * len(mapping) < len(items):
                    return None
                items = outer.pop()
            elif isinstance(event, yaml.AliasEvent):
                return None
    except (yaml.YAMLError, TypeError):
        return None
    return items[0] if len(items) == 1 and isinstance(items[0], dict) else None
