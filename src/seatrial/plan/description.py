"""What an experiment says about itself. A run stores this, so that its report needs no check."""

from typing import Any, Literal, Self, get_args

from pydantic import model_validator

from seatrial.system.schema import Model
from seatrial.util.units import Better

_AXES = {"bytes": "Message size (B)", "ppn": "Ranks per node"}


class Metric(Model):
    name: str
    unit: str
    better: Better
    title: str
    is_detail: bool = False
    """It is one of many values behind a figure, such as a histogram's bin, and says nothing alone in a table."""
    may_be_zero: bool = False
    """A rate or time of zero means a broken timer, and fails the point unless this is set."""
    has_intervals: bool = False
    """One launch may give it many times, and each is a repeat."""

    @classmethod
    def time(cls, name: str, title: str, unit: str = "s", **traits: bool) -> Self:
        return cls(name=name, unit=unit, better="lower", title=title, **traits)


class Plot(Model):
    """One figure: a metric's medians along one column, with a line for each series that differs in the others."""

    metric: str
    along: Literal["bytes", "x", "nodes", "ppn", "threads", "ranks", "cores"]
    axis: str = ""
    """The title of that axis, with its unit. The column's usual one by default."""

    @model_validator(mode="before")
    @classmethod
    def _usual_axis(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or not isinstance(along := fields.get("along"), str):
            return fields
        return {"axis": _AXES.get(along, along.capitalize()), **fields}


class Survey(Model):
    """It runs on every node, and judges each against the others."""

    aspect: str
    """What a slow node is slow in, such as "memory"."""
    pairs: bool = False
    """Its figures are for pairs of nodes."""


class Description(Model):
    benchmark: str
    title: str
    subject: Literal["node", "network", "collectives", "noise", "applications"]
    method: str
    metrics: tuple[Metric, ...]
    """The first is the headline."""
    plots: tuple[Plot, ...] = ()
    no_reference_hint: str = ""
    """What to add to the system file so that the experiment gets a reference."""
    survey: Survey | None = None

    @property
    def runs_alone(self) -> bool:
        """Other jobs' traffic would disturb it. The jobs of a survey share no node, and load no link fully."""
        return self.subject in ("network", "collectives", "noise") and not self.survey

    def metric(self, name: str) -> Metric:
        return next(metric for metric in self.metrics if metric.name == name)


SUBJECTS = get_args(Description.model_fields["subject"].annotation)
