"""Working out once what many points ask of the same node or network."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
_MOST_ANSWERS = 4096


class _Identical:
    """Hashing a model by value would cost as much as the answer. Holding it keeps its id from being reused."""

    def __init__(self, model: object) -> None:
        self.model = model

    def __hash__(self) -> int:
        return id(self.model)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identical) and other.model is self.model


def once_per_model(function: Function) -> Function:
    """For a pure function of a frozen model and hashable values. Callers share the answer, and must not change it."""

    @lru_cache(_MOST_ANSWERS)
    def remembered(key: _Identical, *values: object, **named: object) -> object:
        return function(key.model, *values, **named)

    @wraps(function)
    def ask(model: object, *values: object, **named: object) -> object:
        return remembered(_Identical(model), *values, **named)

    return cast(Function, ask)
