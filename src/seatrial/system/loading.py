"""Reading a YAML file into its schema, with errors that name the file, the key and the nearest valid choice."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from seatrial.system.yaml_text import line_of, read_yaml
from seatrial.util.errors import UsageError, nearest_choice
from seatrial.util.files import shown
from seatrial.util.limits import CONFIG_BYTES

Schema = TypeVar("Schema", bound=BaseModel)
Location = Sequence[int | str]


def yaml_files(folders: list[Path]) -> dict[str, Path]:
    """By name. The first folder wins."""
    files: dict[str, Path] = {}
    for path in (path for folder in reversed(folders) for path in sorted(folder.glob("[!.]*"))):
        if path.suffix.lower() in (".yaml", ".yml"):
            if (twin := files.get(path.stem, path)) != path and twin.parent == path.parent:
                raise UsageError(f"{shown(path)} and {twin.name} have the same name; delete or rename one")
            files[path.stem] = path
    return files


def load(path: Path, schema: type[Schema], most_bytes: int = CONFIG_BYTES) -> Schema:
    """The file's content. A schema with a `name` gets the file's."""
    content = read_yaml(path, most_bytes)
    if "name" in schema.model_fields:
        if "name" in content:
            raise problem_in(path, ["name"], "leave this out; the name is that of the file")
        content["name"] = path.stem
    return validate(content, schema, path)


def validate(content: object, schema: type[Schema], path: Path | None, within: Location = ()) -> Schema:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        details = error.errors()
        # A list whose only item is wrong is also reported as too short.
        causes = [detail for detail in details if detail["type"] != "too_short"] or details
        problems = (problem_in(path, [*within, *detail["loc"]], _explain(detail, schema)) for detail in causes[:10])
        raise UsageError("\n".join(map(str, problems))) from None


def problem_in(path: Path | None, location: Location, message: str) -> UsageError:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location if part != "[key]")
    place = f"{shown(path)}:{line_of(path, location)}" if path else ""
    return UsageError(": ".join(filter(None, [place, key.lstrip("."), message])))


def _schemas_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _schemas_in(argument)


def _keys_at(schema: type[BaseModel], location: Location) -> list[str]:
    is_mapping_key = False
    for part in location:
        if is_mapping_key or isinstance(part, int):
            is_mapping_key = False
        elif field := schema.model_fields.get(part):
            schema = next(_schemas_in(field.annotation), schema)
            is_mapping_key = getattr(field.annotation, "__origin__", None) is dict
    return [key for key in schema.model_fields if location or key != "name"]


def _explain(detail: ErrorDetails, schema: type[BaseModel]) -> str:
    given, context = detail["input"], detail.get("ctx", {})
    found = "nothing (`~` and `null` are text only in quotes)" if given is None else repr(given)[:200]
    match detail["type"]:
        case "extra_forbidden" if given is None and str(detail["loc"][-1]).isdigit():
            return "unknown key; a comma ends a value here, so write numbers as 1234.5 and lists as [1, 2]"
        case "extra_forbidden":
            return f"unknown key; {nearest_choice(str(detail['loc'][-1]), _keys_at(schema, detail['loc'][:-1]))}"
        case "missing":
            return "this key is required"
        case "literal_error":
            choices = re.findall(r"'([^']*)'", context["expected"])
            return f"'{given}' is not valid here; {nearest_choice(str(given), choices)}"
        case "value_error":
            return str(context["error"])
        case "too_short":
            return "needs at least one value"
        case "too_long":
            return f"has more than {context['max_length']:,} values, which is the limit"
        case "model_type" | "dict_type":
            return f"expected keys with values, found {found}"
        case _:
            wanted = detail["msg"].split(",")[0].removeprefix("Input ")
            return f"{wanted}, found {found}"
