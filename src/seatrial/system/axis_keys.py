"""Giving a schema one key for each axis."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from pydantic import AfterValidator, ConfigDict, create_model

from seatrial.system.axes import Axis
from seatrial.system.binding import check_binding
from seatrial.system.schema import Count, Model, Name, Whole

Binding = Annotated[str, AfterValidator(check_binding)]
_OWN_GRAMMAR = {"binding": Binding}

if TYPE_CHECKING:

    class WithAxes(Model):
        """Tells type checkers that `with_keys` adds fields."""

        model_config = ConfigDict(extra="allow")

        def __getattr__(self, name: str) -> Any: ...

else:
    WithAxes = Model

Schema = TypeVar("Schema", bound=WithAxes)


def config_type(axis: Axis) -> Any:
    """Of one value, as a config file states it."""
    if axis.choices:
        return axis.annotation_of_value
    by_type = {str: Name, int: Count if axis.least else Whole}
    return _OWN_GRAMMAR.get(axis.name) or by_type.get(axis.value_type, axis.value_type)


def with_keys(keys: Mapping[str, Any], *, before: str) -> Callable[[type[Schema]], type[Schema]]:
    """`keys` holds a type and a default by name. One that the schema declares itself stays as it is, and where it is.

    The others keep their order, and stand just before the next of those, or else before the field `before`.
    """

    def extended(schema: type[Schema]) -> type[Schema]:
        names = list(schema.model_fields)
        place = names.index(before)
        for name in reversed(list(keys)):
            if name in names:
                place = names.index(name)
            else:
                names.insert(place, name)
        # pydantic orders the fields as the last base does. Written files and the manual show that order.
        order = type("Order", (), {"__annotations__": dict.fromkeys(names, Any)})
        added = {name: key for name, key in keys.items() if name not in schema.model_fields}
        bases: Any = (schema, order)
        model: Any = create_model(
            schema.__name__, __base__=bases, __doc__=schema.__doc__, __module__=schema.__module__, **added
        )
        return cast(type[Schema], model)

    return extended
