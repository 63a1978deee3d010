"""A point's wish for its nodes: a host list, `one-switch` or `across-switches`."""

from collections.abc import Collection, Mapping
from itertools import chain, zip_longest

from seatrial.system.network import Network, expand_hosts, fold_hosts
from seatrial.system.placement import CannotRun
from seatrial.system.suite import ACROSS_SWITCHES, ONE_SWITCH
from seatrial.util.memo import once_per_model


def choose_hosts(network: Network, wish: str, count: int, usable: Mapping[str, bool] | None = None) -> list[str]:
    """`usable` says of each node that can be had whether it is idle; None stands for all. Raises CannotRun.

    `across-switches` deals the nodes evenly to the fewest leaves, at least two, that hold them.
    """
    if wish not in (ONE_SWITCH, ACROSS_SWITCHES):
        listed = [host for host in expand_hosts(wish) if usable is None or host in usable]
        if len(listed) < count:
            raise CannotRun(f"needs {count} of the nodes {wish}, and {len(listed)} can be had")
        return listed[:count]
    if not network.leaves:
        raise CannotRun(f"{wish} needs network.switches in the system file")
    leaves = _usable_leaves(network, usable)
    if wish == ONE_SWITCH:
        fitting = [hosts for hosts in leaves if len(hosts) >= count]
        if not fitting:
            raise CannotRun(f"no switch has {count} nodes that can be had")
        return fitting[0][:count]
    for used in range(2, min(count, len(leaves)) + 1):
        fitting = [hosts for hosts in leaves if len(hosts) >= -(-count // used)][:used]
        if len(fitting) == used:
            return _deal(fitting, count)
    if count > 1 and len(leaves) > 1 and sum(map(len, leaves)) >= count:
        return _deal(leaves, count)
    raise CannotRun(f"{count} node(s) cannot be spread over two or more switches here")


@once_per_model
def require_hosts(network: Network, wish: str, count: int) -> None:
    """Raises CannotRun if even an idle machine could not meet the wish."""
    choose_hosts(network, wish, count)


@once_per_model
def combine_wishes(network: Network, of_case: str, of_variant: str, count: int) -> str:
    """A variant's host list may say where a case runs, but not change what the case means."""
    if not (of_case and of_variant) or of_case == of_variant:
        return of_case or of_variant
    hosts = choose_hosts(network, of_variant, count)
    if not meets_wish(network, of_case, hosts):
        raise CannotRun(f"the case needs nodes that are {of_case}, and the variant asks for {of_variant}")
    return fold_hosts(hosts)


def meets_wish(network: Network, wish: str, hosts: Collection[str]) -> bool:
    """`hosts` are as the ranks name them, perhaps with a domain."""
    if wish not in (ONE_SWITCH, ACROSS_SWITCHES):
        return _all_among(hosts, set(expand_hosts(wish)))
    leaves = [set(leaf) for leaf in network.leaves.values()]
    on_one_switch = any(_all_among(hosts, leaf) for leaf in leaves)
    return on_one_switch if wish == ONE_SWITCH else not on_one_switch and _all_among(hosts, set().union(*leaves))


def _all_among(hosts: Collection[str], names: set[str]) -> bool:
    return all(host in names or host.partition(".")[0] in names for host in hosts)


def _usable_leaves(network: Network, usable: Mapping[str, bool] | None) -> list[list[str]]:
    """Idle nodes first, and leaves with more of them first. A node under two leaves counts for the first."""
    seen: set[str] = set()
    leaves = []
    for hosts in network.leaves.values():
        own = [host for host in hosts if host not in seen and (usable is None or host in usable)]
        seen.update(own)
        leaves.append(sorted(own, key=lambda host: not usable[host]) if usable else own)
    return sorted(filter(None, leaves), key=lambda hosts: -sum(usable[host] for host in hosts) if usable else 0)


def _deal(leaves: list[list[str]], count: int) -> list[str]:
    return [host for host in chain.from_iterable(zip_longest(*leaves)) if host][:count]
