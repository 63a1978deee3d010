"""What a reader wants of the standard codes: star ÷ single, and HPL and HPCG against what the cores can do."""

from collections.abc import Iterator, Sequence

from seatrial.analyse.estimates import ratio
from seatrial.analyse.sustained import sustained
from seatrial.report import wording
from seatrial.report.analyses.agreement import agreement_findings
from seatrial.report.analyses.application import layout
from seatrial.report.document import Finding
from seatrial.report.series import Result, as_frame, as_results, select
from seatrial.report.values import measured
from seatrial.system.system_file import System
from seatrial.util.grouping import grouped

_HPCC_LOCAL = {"dgemm": "DGEMM", "triad": "STREAM triad", "fft": "FFT", "random_access": "RandomAccess"}
_RATINGS = {"hpl": ("HPL", "flop_rate"), "hpcc": ("HPL", "hpl"), "hpcg": ("HPCG", "flop_rate")}


def standard_findings(benchmark: str, machine: Sequence[Result], system: System | None = None) -> list[Finding]:
    """On one benchmark, given all results of one system. Empty for a benchmark that is no standard code."""
    own = select(machine, benchmark=benchmark, host="", peer="", profiled=False)
    findings = [*_star_over_single(own), *_rings(own)] if benchmark == "hpcc" else []
    if benchmark in _RATINGS:
        title, metric = _RATINGS[benchmark]
        rates = [rate for each in select(own, metric=metric) if (rate := each.to("Gflop/s")) and rate.median]
        findings += [_rating(title, rate, machine, system) for rate in _largest(rates)]
    return [*findings, *agreement_findings(benchmark, machine)]


def _largest(results: Sequence[Result]) -> list[Result]:
    """For each toolchain."""
    by_toolchain = grouped(results, lambda result: result.key.toolchain).values()
    return [max(own, key=lambda each: (not each.key.variant, each.key.cores, each.median)) for own in by_toolchain]


def _scope(result: Result) -> str:
    return ", ".join(filter(None, [wording.label(result.key, ["toolchain"]), layout(result.key)]))


def _beside(results: Sequence[Result], result: Result, metric: str) -> Result | None:
    point = result.key.without("metric", "unit")
    return next((each for each in select(results, metric=metric) if each.key.without("metric", "unit") == point), None)


def _star_over_single(results: Sequence[Result]) -> Iterator[Finding]:
    # With one rank on a node, star and single are the same test.
    stars = [each for each in results if each.key.metric.endswith("_star") and 1 not in (each.key.ranks, each.key.ppn)]
    for point in _largest(stars):
        kept = {}
        for name, title in _HPCC_LOCAL.items():
            star, single = (_beside(results, point, f"{name}_{mode}") for mode in ("star", "single"))
            if star and single and (share := ratio(star.estimate, single.estimate)):
                kept[title] = share
        if kept:
            is_tested = any(share.interval for share in kept.values())
            shares = wording.listed(
                f"{wording.share(share) if is_tested else wording.percent(share.value)} in {title}"
                for title, share in kept.items()
            )
            text = f"When all ranks work, each keeps of its rate alone: {shares}."
            text += "" if is_tested else " There are too few repeats for intervals."
            yield Finding(text, topic="Star ÷ single", scope=_scope(point))


def _rings(results: Sequence[Result]) -> Iterator[Finding]:
    # Up to three ranks, every order is the same ring.
    randoms = [each for each in select(results, metric="ring_random_bandwidth") if each.key.ranks > 3]
    for random in _largest(randoms):
        natural = _beside(results, random, "ring_natural_bandwidth")
        if natural and (kept := ratio(random.estimate, natural.estimate)):
            text = (
                f"In a ring in random order each rank gets {measured(random)}, which is {wording.share(kept)} of what "
                "it gets in rank order."
            )
            yield Finding(text, topic="Rings", scope=_scope(random))


def _rating(title: str, rate: Result, machine: Sequence[Result], system: System | None) -> Finding:
    key, shares = rate.key, []
    if key.cores and system and (peak := system.node.peak_gflops_per_core):
        guessed = "guessed " if {"clock_ghz", "flops_per_cycle"} & set(system.node.guessed) else ""
        shares.append(f"{wording.percent(rate.median / key.cores / peak)} of the {guessed}peak")
    alike = select(machine, toolchain=key.toolchain)
    if title == "HPL":
        dgemm = sustained(as_frame(alike)).query(f"role == 'compute_rate' and busy == {key.ppn * key.threads}")
        base = next(iter(as_results(dgemm)), None)
        if base and key.cores and (kept := ratio(rate.estimate.times(1 / key.cores), base.estimate)):
            per_core = wording.quantity(base.median, "Gflop/s")
            shares.append(f"{wording.share(kept)} of the {per_core} per core that DGEMM reaches on nodes as full")
    else:
        linpacks = [*select(alike, benchmark="hpl", metric="flop_rate"), *select(alike, benchmark="hpcc", metric="hpl")]
        same = (found for each in select(linpacks, cores=key.cores, nodes=key.nodes) if (found := each.to("Gflop/s")))
        if key.cores and (linpack := max(same, key=lambda each: each.median, default=None)) and linpack.median:
            shares.append(f"{wording.percent(rate.median / linpack.median)} of HPL on the same cores")
    text = ": ".join(filter(None, [f"{title} reaches {measured(rate)}", ", and ".join(shares)]))
    return Finding(f"{text}.", topic="Rating", scope=_scope(rate))
