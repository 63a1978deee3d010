"""Building blocks of the config files' schemas."""

import re
from decimal import Decimal
from typing import Annotated, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from seatrial.util.text import printable

CONFIG_VERSION = 1
Item = TypeVar("Item")


class Model(BaseModel):
    # A process uses few of the models, and building them all would slow its start.
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


def check_name(text: str) -> str:
    # Names become parts of paths, job headers and shell words.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", text):
        raise ValueError(f"'{text}' is no valid name: use up to 64 letters, digits, dots, dashes and underscores")
    return text


def _check_line(text: str) -> str:
    if not text or re.search(r"[\t\n\u200b\u2028\u2029\ufeff]", text) or printable(text) != text:
        raise ValueError(f"must be one line of text, without tabs or invisible characters, found {text[:200]!r}")
    return text


def _check_variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError(f"'{text}' is no valid name for an environment variable")
    return text


def _check_version(version: int) -> int:
    if version != CONFIG_VERSION:
        raise ValueError(f"this seatrial reads version {CONFIG_VERSION}, not {version}")
    return version


def _check_value(text: str) -> str:
    if "\0" in text:
        raise ValueError("a variable cannot hold the character NUL")
    return text


def as_whole(value: object) -> object:
    """A whole number, or a list of them. Left to itself, pydantic takes 1.000 for 1, and refuses 1e6."""
    if isinstance(value, list | tuple):
        return [as_whole(each) for each in value]
    if isinstance(value, str) and not value.isdigit():
        if re.fullmatch(r"[0-9]{1,3}([.,][0-9]{3})+", value):
            raise ValueError(f"'{value}' is ambiguous; write it with digits only")
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?[eE]\+?[01]?[0-9]", value) and (number := Decimal(value)) == int(number):
            return int(number)
    return value


def takes_whole_numbers(annotation: object) -> bool:
    """And no other numbers or texts, however it is wrapped in lists and options."""
    return _plain_types(annotation) & {int, float, str} == {int}


def _plain_types(annotation: object) -> set[type]:
    own = {annotation} if isinstance(annotation, type) else set()
    return own.union(*map(_plain_types, get_args(annotation)))


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, AfterValidator(check_name)]
Line = Annotated[str, AfterValidator(_check_line)]
VariableName = Annotated[str, AfterValidator(_check_variable)]
Variables = dict[VariableName, Annotated[str, AfterValidator(_check_value)]]
Version = Annotated[int, AfterValidator(_check_version)]
Count = Annotated[int, Field(ge=1), BeforeValidator(as_whole)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(as_whole)]
Positive = Annotated[float, Field(gt=0)]
# One value stands for a list of one.
Many = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
