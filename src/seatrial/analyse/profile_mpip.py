"""The traffic of a profile by mpiP, which knows call sites and not single messages."""

import re
from collections.abc import Iterable, Iterator

from seatrial.analyse.profile_parts import Collective, Function, Messages, ProfiledPoint, Route
from seatrial.analyse.profile_values import Figures
from seatrial.util.grouping import grouped

COLLECTIVE = re.compile(
    r"i?(barrier|bcast|(all)?gatherv?|scatterv?|alltoall[vw]?|(all)?reduce|reduce_scatter(_block)?|(ex)?scan)"
)
_SEND = re.compile(r"i?([bsr]?send|sendrecv(_replace)?)|r?(put|get|accumulate|get_accumulate)")
_OTHER_SEND = re.compile(r"i?neighbor_all(gatherv?|toall[vw]?)|fetch_and_op|compare_and_swap")


def unsized_among(functions: tuple[Function, ...]) -> tuple[str, ...]:
    """Among them are persistent requests, one-sided calls and MPI_Alltoallv."""
    shows_requests = any(each.calls and each.name.endswith("_init") for each in functions)

    def moves_data(name: str) -> bool:
        if name in ("start", "startall"):
            # Requests that were made before the recording began show only by their starts.
            return not shows_requests
        plain = "send" if name == "psend_init" else name.removesuffix("_init")
        return "barrier" not in name and any(kind.fullmatch(plain) for kind in (_SEND, _OTHER_SEND, COLLECTIVE))

    return tuple(sorted(each.name for each in functions if each.calls and not each.bytes and moves_data(each.name)))


def messages_by_call_site(figures: Figures, key: ProfiledPoint) -> Iterator[Messages]:
    sites = (site for found in figures.named(f"messages_({_SEND.pattern})") for site in _call_sites(figures, found[1]))
    for size, own in sorted(grouped(sites, lambda site: site[0]).items()):
        route: Route = "on_node" if key.nodes == 1 else "unknown"
        yield Messages(size, route, sum(site[1] for site in own), sum(site[2] for site in own))


def collectives_by_call_site(figures: Figures, functions: Iterable[Function]) -> Iterator[Collective]:
    for function in functions:
        if COLLECTIVE.fullmatch(function.name):
            sites = list(_call_sites(figures, function.name))
            if not sites and function.calls:
                mean = int(function.bytes / function.calls)
                sites = [(mean and 2 ** (mean.bit_length() - 1), function.calls, function.bytes)]
            yield from (Collective(function.name, size, None, None, calls, sent, None) for size, calls, sent in sites)


def _call_sites(figures: Figures, function: str) -> Iterator[tuple[int, float, float]]:
    """Bin, count and bytes. Where a table has a function's bytes only in total, its bins share them out."""
    bins = {size: count for (size, _), count in sorted(figures.bins(f"messages_{function}").items()) if size}
    least = sum(size * count for size, count in bins.items())
    sums, sent = figures.bins(f"message_bytes_{function}"), figures.one(f"sent_{function}") or 0
    for size, count in bins.items():
        yield size, count, sums.get((size, 0)) or size * count * min(max(sent / least, 1), 2)
