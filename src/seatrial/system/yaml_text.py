"""Reading YAML with every value as it was typed."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from seatrial.system.yaml_plain import read_plain
from seatrial.util.errors import UsageError
from seatrial.util.files import shown
from seatrial.util.limits import CONFIG_BYTES, MOST_ALIASED_VALUES, MOST_NESTING, read_file
from seatrial.util.text import strictly_decoded

_MERGE, _NULL, _TEXT, _BOOL, _INT = (f"tag:yaml.org,2002:{name}" for name in ("merge", "null", "str", "bool", "int"))
_LARGE = 2**14
_ADVICE = {
    "indent with spaces, and use no tabs": ("'\\t'",),
    "a value with a backslash, `: ` or `{{` needs single quotes": ("escape", "mapping values", "unhashable"),
    "a value that starts with one of *&!%@` needs single quotes": ("alias", "anchor", "tag", "start any token"),
    "a file holds one, so delete the line `---`": ("another document",),
}


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert, so that `no`, `08`, `3.10` and `1:00:00` stay as typed."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in (_MERGE, _NULL)]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    _depth = _aliased = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None) not in (None, _TEXT):
            raise _fault(f"the tag {event.tag} has no meaning here", event)
        if re.search("[\ud800-\udfff]", getattr(event, "value", "")):
            raise _fault("this escape stands for no character", event)
        if self._depth >= MOST_NESTING:
            raise _fault(f"nested more than {MOST_NESTING} levels deep, which is the limit", event)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if node and isinstance(event, yaml.AliasEvent):
            self._count(node, event)
        return node

    def _count(self, node: yaml.Node, alias: yaml.AliasEvent) -> None:
        """A few lines of aliases can stand for billions of values."""
        pending = [node]
        while pending:
            self._aliased += 1
            if (node := pending.pop()).end_mark is None:
                raise _fault(f"*{alias.anchor} stands inside itself", alias)
            if self._aliased > MOST_ALIASED_VALUES:
                raise _fault(f"more than {MOST_ALIASED_VALUES:,} values are repeated by *, which is the limit", alias)
            pending += _children(node)

    def compose_sequence_node(self, anchor: Any) -> yaml.SequenceNode:
        node = super().compose_sequence_node(anchor)
        for first, second in pairwise(node.value if node.flow_style else ()):
            is_joined = second.start_mark.index == first.end_mark.index + 1 and isinstance(second, yaml.ScalarNode)
            if is_joined and re.fullmatch("[1-9][0-9]{0,2},0[0-9]{2}", both := f"{first.value},{second.value}"):
                raise _fault(f"{both} would be two values; write thousands with digits only", first)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _fault(f"'{key.value}' is given twice", key)
                seen.add(key.value)
        return node


class _SpackLoader(_TextLoader):
    """Spack's schemas want real booleans and integers."""


_SpackLoader.add_implicit_resolver(_BOOL, re.compile("(?:true|True|TRUE|false|False|FALSE)$"), list("tTfF"))
_SpackLoader.add_implicit_resolver(_INT, re.compile("(?:0|-?[1-9][0-9]{0,17})$"), list("-0123456789"))


def _children(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        yield from (part for pair in node.value for part in pair)
    elif isinstance(node, yaml.SequenceNode):
        yield from node.value


def _fault(problem: str, at: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=at.start_mark)


def read_yaml(path: Path, most_bytes: int = CONFIG_BYTES, *, for_spack: bool = False) -> dict[str, Any]:
    text = _text(path, most_bytes)
    if len(text) > _LARGE and not for_spack and not re.search(r",0\d\d\b", text) and (plain := read_plain(text)):
        return plain
    try:
        content = yaml.load(text, _SpackLoader if for_spack else _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).removeprefix("but ")
        said = f"{error.context} {problem}" * ("given twice" not in problem)
        advice = next((f"; {hint}" for hint, signs in _ADVICE.items() if any(sign in said for sign in signs)), "")
        raise UsageError(f"{shown(path)}:{line}: not valid YAML: {problem}{advice}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UsageError(
            f"{shown(path)}:{line}: not valid YAML: delete the character {text[error.position]!r}"
        ) from None
    except (ValueError, OverflowError):
        raise UsageError(f"{shown(path)}: not valid YAML: a \\U escape stands for no character") from None
    if not isinstance(content, dict | None):
        raise UsageError(f"{shown(path)}: expected lines of `key: value`, found a {type(content).__name__}")
    return content or {}


def outline(path: Path) -> yaml.Node | None:
    """With the line of each key, of a file that `read_yaml` has read."""
    node: yaml.Node | None = yaml.compose(_text(path, path.stat().st_size), _TextLoader)
    return node


def _text(path: Path, most_bytes: int) -> str:
    # Lines that were copied from a web page are indented with no-break spaces.
    return strictly_decoded(read_file(path, most_bytes), shown(path)).replace("\N{NO-BREAK SPACE}", " ")
