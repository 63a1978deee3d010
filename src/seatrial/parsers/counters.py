"""Which hardware events to count on each processor family, and the arithmetic on their counts.

A raw event is rUUEE, its unit mask and event code, as in the lists of Linux's perf. Every family's memory traffic is a
proxy: the lines that a core fetched from beyond the last cache. What is written back to memory is not seen.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch

from seatrial.parsers.measurement import Measurement
from seatrial.parsers.profile_report import Counter, Report

EVENTS_VARIABLE = "SEATRIAL_PROFILE_EVENTS"
_LINE_BYTES = 64
# Where events take turns, a count is scaled up from a sample, which must span many of the kernel's ticks.
_LEAST_SAMPLED_SECONDS = 0.1
_LOADS = "L1-dcache-loads"
# By metric: the misses, what they are a share of, and whether the metric gives the rest.
_RATES = {
    "l1_hit_rate": ("L1-dcache-load-misses", _LOADS, True),
    "cache_hit_rate": ("LLC-load-misses", "LLC-loads", True),
    "tlb_miss_rate": ("dTLB-load-misses", _LOADS, False),
}


@dataclass(frozen=True)
class Family:
    title: str
    cpus: str
    """A shell pattern for the report's `cpu`, less its model."""
    models: Collection[int]
    flops: Mapping[str, int]
    """The operations that each event stands for."""
    lines: tuple[str, ...] = ()

    def holds(self, cpu: str) -> bool:
        model = cpu.rpartition("-")[2]
        return fnmatch(cpu, self.cpus) and model in map(str, self.models)


_INTEL = "GenuineIntel-6-*"
# FP_ARITH_INST_RETIRED, by the elements in a vector. It counts a fused multiply-add twice.
_AVX2 = {"r03c7": 1, "r04c7": 2, "r18c7": 4, "r60c7": 8}
# LONGEST_LAT_CACHE.MISS.
_INTEL_LINES = ("r412e",)
# ls_any_fills_from_sys from DRAM, and l2_pf_miss_l2_l3. The flops are fp_ret_sse_avx_ops.all.
_ZEN_LINES = ("r4844", "rff72")


def _by_sixteens(*firsts: int) -> list[int]:
    return [first + offset for first in firsts for offset in range(16)]


FAMILIES = (
    Family("Intel Broadwell", _INTEL, (0x3D, 0x47, 0x4F, 0x56), _AVX2, _INTEL_LINES),
    Family("Intel Skylake to Comet Lake", _INTEL, (0x4E, 0x5E, 0x8E, 0x9E, 0xA5, 0xA6), _AVX2, _INTEL_LINES),
    Family(
        "Intel Xeon, Skylake to Granite Rapids",
        _INTEL,
        (0x55, 0x6A, 0x6C, 0x8F, 0xCF, 0xAD, 0xAE),
        _AVX2 | {"r80c7": 16},
        _INTEL_LINES,
    ),
    Family("AMD Zen and Zen 2", "AuthenticAMD-23-*", range(256), {"rff03": 1}),
    Family("AMD Zen 3", "AuthenticAMD-25-*", _by_sixteens(0x00, 0x20, 0x40, 0x50), {"rff03": 1}, _ZEN_LINES),
    Family("AMD Zen 4", "AuthenticAMD-25-*", _by_sixteens(0x10, 0x60, 0x70, 0xA0), {"r1f03": 1}, _ZEN_LINES),
    Family("AMD Zen 5", "AuthenticAMD-26-*", _by_sixteens(0x00, 0x10, 0x20, 0x40), {"r0f03": 1}, _ZEN_LINES),
)


def events_to_count() -> str:
    """The value of EVENTS_VARIABLE. The nodes' processor is not known beforehand, so the library picks."""
    raw = [f"{event}@{family.cpus}" for family in FAMILIES for event in (*family.flops, *family.lines)]
    generic = [event for misses, whole, _ in _RATES.values() for event in (whole, misses)]
    return ",".join(dict.fromkeys([*raw, *generic]))


def counted_figures(report: Report) -> Iterator[Measurement]:
    """Each count per rank, what follows from them, and why there is no flops per byte, if so."""
    counters, seconds = report.each(Counter), report.spread("seconds").max
    named = {re.sub(r"\W", "_", each.name.lower()): each.count for each in counters if each.count is not None}
    for name, count in named.items():
        yield Measurement(metric=f"counter_{name}", value=count / report.job.ranks, unit="1")
    counts = {
        each.event: each.count
        for each in counters
        if each.count is not None and (each.running > 0.99 or each.running * seconds >= _LEAST_SAMPLED_SECONDS)
    }
    family = next((family for family in FAMILIES if family.holds(report.job.cpu or "")), None)
    derived = _derived(family, counts, seconds) if family else {}
    yield from (Measurement(metric=metric, value=value, unit=unit) for metric, (value, unit) in derived.items())
    if "flops_per_byte_counters" not in derived:
        yield Measurement(metric=f"no_counters_{_cause(counters, family)}", value=1, unit="1")


def _derived(family: Family, counts: Mapping[str, float], seconds: float) -> dict[str, tuple[float, str]]:
    found = {}
    for metric, (misses, whole, is_rest) in _RATES.items():
        # A hypervisor may answer 0 to all, and scaled samples can give more misses than loads.
        if counts.get(whole) and misses in counts and (share := 100 * counts[misses] / counts[whole]) <= 100:
            found[metric] = (100 - share if is_rest else share, "%")
    if not family.flops.keys() <= counts.keys():
        return found
    if flops := sum(counts[event] * each for event, each in family.flops.items()):
        found["flop_rate_counters"] = (flops / seconds / 1e9, "Gflop/s")
        if set(family.lines) <= counts.keys() and (lines := sum(counts[event] for event in family.lines)):
            found["flops_per_byte_counters"] = (flops / (lines * _LINE_BYTES), "flop/B")
    return found


def _cause(counters: list[Counter], family: Family | None) -> str:
    """A key of NO_COUNTERS."""
    hardware = [each for each in counters if not re.search("clock|faults", each.event)]
    if not hardware:
        return "not_asked"
    if all(each.count is None for each in hardware):
        reasons = " ".join(each.reason for each in hardware)
        if re.search("paranoid|permi|forbid|allow", reasons):
            return "forbidden"
        # A misspelt event, or a limit on open files, says nothing of the machine.
        if re.search("no such counter|no perf_event_open", reasons):
            return "absent"
    if not (family and family.lines):
        return "unknown_processor"
    return "incomplete" if {*family.flops, *family.lines} <= {each.event for each in hardware} else "not_asked"
