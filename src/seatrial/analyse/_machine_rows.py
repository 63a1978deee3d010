"""The rows of the analyses that describe a machine."""

from collections.abc import Iterator, Sequence

from seatrial.analyse._rows import ESTIMATE, Row, estimate_row, flags_cell, key_row
from seatrial.analyse._selection import log
from seatrial.analyse.balance import balance as find_balance
from seatrial.analyse.roofline import Placed, Roof
from seatrial.analyse.roofline import roofline as find_roofline
from seatrial.analyse.series import LAYOUT, Result
from seatrial.system.system_file import System

_POINT = ("case", "size", "scaling", "variant", "toolchain", "binding", *LAYOUT)
BALANCE = (
    "system",
    "figure",
    "basis",
    *ESTIMATE,
    "unit",
    "benchmark",
    "metric",
    *_POINT,
    "bytes",
    "x",
    "flags",
    "remark",
)
ROOFLINE = (
    *("system", "basis", "compute_roof", "memory_roof", "ridge", "benchmark", *_POINT, "cores", "flops_per_byte"),
    *(*ESTIMATE, "unit", "attainable", "attained_pct", "bound", "flags", "remark"),
    "flops_per_byte_source",
)


def _warn(name: str, system: System | None) -> None:
    if system is None:
        log.warning("%s: no data sheet; put %s.yaml in systems/ beside the table, or in config/systems", name, name)
    elif not (system.node.peak_gflops_per_core and system.node.memory_bandwidth_gbs):
        log.warning("%s: for all figures, set node.clock_ghz, flops_per_cycle and memory_bandwidth_gbs", name)


def balance(name: str, system: System | None, results: Sequence[Result]) -> Iterator[Row]:
    _warn(name, system)
    for figure in find_balance(system, results):
        row: Row = {"value": figure.value}
        if figure.source:
            row = key_row(figure.source.key) | estimate_row(figure.estimate) | {"flags": flags_cell(figure.source)}
        yield row | {
            "system": name,
            "figure": figure.name,
            "basis": figure.basis,
            "unit": figure.unit,
            "remark": figure.remark,
        }


def roofline(name: str, system: System | None, results: Sequence[Result]) -> Iterator[Row]:
    _warn(name, system)
    found = find_roofline(system, results)
    for roof in found.roofs or ([Roof("data sheet", None, None)] if found.applications else []):
        parts = [part for part in (roof.compute, roof.memory) if part]
        sources = [part.source for part in parts]
        row: Row = {
            "system": name,
            "basis": roof.basis,
            "compute_roof": roof.compute and roof.compute.value,
            "memory_roof": roof.memory and roof.memory.value,
            "ridge": roof.ridge,
            "unit": "Gflop/s",
            "flags": flags_cell(*sources),
            "remark": "; ".join(f"{part.title}: {part.remark}" for part in parts if part.remark),
        }
        if not found.applications:
            yield row
        for placed in found.applications:
            yield _placed_row(placed, roof) | row | {"flags": flags_cell(placed.source, *sources)}


def _placed_row(placed: Placed, roof: Roof) -> Row:
    share = placed.share_of(roof)
    return (
        key_row(placed.source.key)
        | (estimate_row(placed.rate) if placed.rate else {})
        | {
            "flops_per_byte": placed.flops_per_byte,
            "flops_per_byte_source": placed.counted_by,
            "attainable": roof.attainable(placed.flops_per_byte),
            "attained_pct": share and 100 * share,
            "bound": roof.bound(placed.flops_per_byte),
        }
    )
