"""The rows of a machine's balance and roofline, as the objects that the report words and draws."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from seatrial.analyse import balance as balances
from seatrial.analyse.balance import FIGURES, Basis
from seatrial.analyse.estimates import Estimate
from seatrial.analyse.profile import Profile
from seatrial.analyse.roofline import attainable, roofs
from seatrial.analyse.summary import select
from seatrial.report.series import Key, Result, as_frame, as_results
from seatrial.system.system_file import System


@dataclass(frozen=True)
class Figure:
    name: str
    """One of FIGURES."""
    basis: Basis
    estimate: Estimate
    remark: str = ""
    source: Result | None = None
    """The series that it comes from."""
    is_alone: bool = False

    @property
    def value(self) -> float:
        return self.estimate.median

    @property
    def title(self) -> str:
        return FIGURES[self.name][0]

    @property
    def unit(self) -> str:
        return FIGURES[self.name][1]


@dataclass(frozen=True)
class Roof:
    basis: Basis
    compute_roof: float
    memory_roof: float
    ridge: float
    compute_remark: str
    memory_remark: str

    def attainable(self, flops_per_byte: float) -> float:
        return float(attainable(self.compute_roof, self.memory_roof, flops_per_byte))

    def bound(self, flops_per_byte: float) -> Literal["memory", "compute"]:
        return "memory" if flops_per_byte < self.ridge else "compute"


def balance(system: System | None, results: Sequence[Result] = ()) -> list[Figure]:
    """Of one machine."""
    stated = balances.data_sheet(system) if system else ()
    figures = [Figure(name, "data sheet", Estimate.of(value), remark) for name, value, remark in stated]
    if results:
        found = select(balances.balance(as_frame(results), _by_name(system, results)), basis="measured")
        cells = found[["figure", "remark", "is_alone"]].itertuples(index=False)
        figures += [
            Figure(name, "measured", source.estimate, remark, source, is_alone)
            for source, (name, remark, is_alone) in zip(as_results(found), cells, strict=True)
        ]
    return sorted(figures, key=lambda figure: list(FIGURES).index(figure.name))


def find(figures: Sequence[Figure], name: str, basis: Basis = "data sheet") -> Figure | None:
    return next((figure for figure in figures if (figure.name, figure.basis) == (name, basis)), None)


def whole_roofs(system: System | None, results: Sequence[Result]) -> list[Roof]:
    """Those of one machine that have both parts. The measured one comes last."""
    found = roofs(balances.balance(as_frame(results), _by_name(system, results))).dropna(subset="ridge")
    return [Roof(*row) for row in found[list(Roof.__annotations__)].itertuples(index=False)]


def _by_name(system: System | None, results: Sequence[Result]) -> dict[str, System]:
    return {results[0].key.system if results else system.name: system} if system else {}


def key_of(profile: Profile) -> Key:
    return Key(**vars(profile.key), profiled=True)
