"""A machine's balance: its memory and network set against its arithmetic, by the data sheet and as measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from seatrial.analyse.estimates import Estimate
from seatrial.analyse.series import Result
from seatrial.analyse.sustained import Sustained, compute_rate, memory_rate, network_rates
from seatrial.system.system_file import System

Basis = Literal["data sheet", "measured"]
# Each figure's title and unit.
FIGURES = {
    "peak_per_core": ("Peak per core", "Gflop/s"),
    "peak_per_socket": ("Peak per socket", "Gflop/s"),
    "peak_per_node": ("Peak per node", "Gflop/s"),
    "peak": ("Peak in total", "Tflop/s"),
    "peak_per_kw": ("Peak per kW", "Gflop/s/kW"),
    "dgemm_alone": ("DGEMM on one core alone", "Gflop/s"),
    "dgemm_per_core": ("DGEMM per core", "Gflop/s"),
    "memory_per_core": ("Memory per core", "GiB"),
    "memory_bandwidth_alone": ("Memory bandwidth of one core alone", "GB/s"),
    "memory_bandwidth_per_core": ("Memory bandwidth per core", "GB/s"),
    "memory_bytes_per_flop": ("Memory bytes per flop", "B/flop"),
    "network_bandwidth_per_core": ("Network bandwidth per core", "GB/s"),
    "network_bytes_per_flop": ("Network bytes per flop", "B/flop"),
    "injection_per_core": ("Injection rate per core", "GB/s"),
    "injection_bytes_per_flop": ("Injected bytes per flop", "B/flop"),
}


@dataclass(frozen=True)
class Figure:
    name: str
    """One of FIGURES."""
    basis: Basis
    estimate: Estimate
    """From the data sheet, a single value."""
    source: Result | None = None
    """What was measured, with its layout, message size and flags."""
    remark: str = ""
    """What a reader must know of it, such as that it rests on a guess."""

    @property
    def value(self) -> float:
        return self.estimate.median

    @property
    def title(self) -> str:
        return FIGURES[self.name][0]

    @property
    def unit(self) -> str:
        return FIGURES[self.name][1]


def balance(system: System | None, results: Sequence[Result] = ()) -> list[Figure]:
    """Whichever figures follow from one machine's file and from its results, in the order of FIGURES.

    The measured network figures come once for each pattern, layout and message size.
    """
    figures = [*(_data_sheet(system) if system else ()), *_measured(system, results)]
    return sorted(figures, key=lambda figure: list(FIGURES).index(figure.name))


def find(figures: Sequence[Figure], name: str, basis: Basis = "data sheet") -> Figure | None:
    return next((figure for figure in figures if (figure.name, figure.basis) == (name, basis)), None)


def _guesses(system: System, *keys: str) -> str:
    guessed = [f"node.{key}" for key in keys if key in system.node.guessed]
    return f"rests on a guess of {' and '.join(guessed)}" if guessed else ""


_PEAK = ("clock_ghz", "flops_per_cycle")


def _data_sheet(system: System) -> Iterator[Figure]:
    def figure(name: str, value: float, *rests_on: str) -> Figure:
        return Figure(name, "data sheet", Estimate.of(value), remark=_guesses(system, *rests_on))

    node, network = system.node, system.network
    if peak := node.peak_gflops_per_core:
        total = peak * node.cores * network.nodes
        yield figure("peak_per_core", peak, *_PEAK)
        yield figure("peak_per_socket", peak * node.cores / node.sockets, *_PEAK)
        yield figure("peak_per_node", peak * node.cores, *_PEAK)
        yield figure("peak", total / 1e3, *_PEAK)
        if system.power_kw:
            yield figure("peak_per_kw", total / system.power_kw, *_PEAK)
    if node.memory_gib:
        yield figure("memory_per_core", node.memory_gib / node.cores, "memory_gib")
    memory = (node.memory_bandwidth_gbs or 0) / node.cores
    injection = (network.injection_gbs or network.link_gbs or 0) / node.cores
    for rate, name, per_flop, *rests_on in (
        (memory, "memory_bandwidth_per_core", "memory_bytes_per_flop", "memory_bandwidth_gbs"),
        (network.per_core_gbs or injection, "network_bandwidth_per_core", "network_bytes_per_flop"),
        (injection, "injection_per_core", "injection_bytes_per_flop"),
    ):
        if rate:
            yield figure(name, rate, *rests_on)
        if rate and peak:
            yield figure(per_flop, rate / peak, *rests_on, *_PEAK)


def _measured(system: System | None, results: Sequence[Result]) -> Iterator[Figure]:
    compute = list(_node_figures(system, compute_rate(results), "dgemm"))
    memory = list(_node_figures(system, memory_rate(results), "memory_bandwidth"))
    network = [
        Figure("network_bandwidth_per_core", "measured", rate.estimate.times(1 / rate.key.threads), rate)
        for rate in network_rates(results)
    ]
    yield from (*compute, *memory, *network)
    if system and (flops := system.node.peak_gflops_per_core):
        remark = _guesses(system, *_PEAK)
    elif compute:
        flops, remark = compute[-1].value, "per flop of DGEMM, as the peak is unknown"
    else:
        return
    for rate in (*memory, *network):
        if rate.name.endswith("_bandwidth_per_core"):
            name = rate.name.replace("bandwidth_per_core", "bytes_per_flop")
            remarks = "; ".join(filter(None, [rate.remark, remark]))
            yield Figure(name, "measured", rate.estimate.times(1 / flops), rate.source, remarks)


def _node_figures(system: System | None, rates: Sustained, name: str) -> Iterator[Figure]:
    if alone := rates.alone:
        yield Figure(f"{name}_alone", "measured", alone.estimate, alone.source)
    cores = system.node.cores if system else None
    if loaded := alone if cores == 1 else rates.loaded:
        if loaded.busy is None:
            remark = "with an unknown share of the node busy"
        elif cores is None:
            remark = f"with {loaded.busy} cores per node busy"
        else:
            remark = f"with only {loaded.busy} of {cores} cores busy" if loaded.busy < cores else ""
        yield Figure(f"{name}_per_core", "measured", loaded.estimate, loaded.source, remark)
