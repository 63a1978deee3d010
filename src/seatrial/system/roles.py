"""What a metric is a measure of. Summaries, comparisons and advice ask for a role, and never for a benchmark."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from seatrial.system.schema import Count, Model, Name
from seatrial.util.errors import unknown
from seatrial.util.units import factor_between

Per = Literal["job", "node", "rank", "core"]


class Meaning(NamedTuple):
    part: Literal["launcher", "node", "network", "application"]
    unit: str
    text: str


ROLES = {
    "ranks_reached": Meaning("launcher", "count", "The ranks that started and answered, which `doctor` tries."),
    "compute_rate": Meaning("node", "Gflop/s", "The rate of dense double-precision arithmetic."),
    "memory_bandwidth": Meaning("node", "GB/s", "The bandwidth of main memory, as a triad counts it."),
    "noise_loss": Meaning("node", "%", "The share of its time that a rank loses to other work."),
    "noise_slowdown": Meaning("node", "%", "What noise adds to steps of `x` µs after which all ranks meet."),
    "noise_longest": Meaning("node", "s", "The longest interruption."),
    "message_latency": Meaning("network", "s", "One message's time one way, with no other traffic."),
    "message_bandwidth": Meaning("network", "GB/s", "The same as a rate."),
    "swap_time": Meaning("network", "s", "The time in which two ranks send each other a message at once."),
    "total_swap_bandwidth": Meaning("network", "GB/s", "The sum over `x` pairs that swap at once, in both directions."),
    "contended_latency": Meaning("network", "s", "One message's time while all ranks send to random partners."),
    "contended_bandwidth": Meaning("network", "GB/s", "The same as a rank's rate."),
    "contention_slowdown": Meaning("network", "ratio", "A pair's time while all pairs send, over its time alone."),
    "pattern_bandwidth": Meaning("network", "GB/s", "A rank's rate in any other pattern, such as an ordered ring."),
    "overlap_share": Meaning("network", "%", "The share of a transfer that hides behind computation."),
    "collective_time": Meaning("network", "s", "The time of one call of a collective operation."),
    "dense_solver_rate": Meaning("application", "Gflop/s", "The rate of solving a dense linear system."),
    "sparse_solver_rate": Meaning("application", "Gflop/s", "The rate of solving a sparse linear system."),
    "time_to_solution": Meaning("application", "s", "The time of the whole run."),
    "time_per_step": Meaning("application", "s", "The time of one step."),
    "flop_rate": Meaning("application", "Gflop/s", "The whole job's rate of arithmetic."),
    "flops_per_byte": Meaning("application", "flop/B", "The flops for each byte from memory."),
}
# A metric of one of these names has the role without saying so, unless another metric of its benchmark states it.
IMPLIED_ROLES = {
    "time": "time_to_solution",
    "time_per_step": "time_per_step",
    "flop_rate": "flop_rate",
    "flops_per_byte": "flops_per_byte",
}
# The `noise_slowdown` from which a program is harmed.
HARMFUL_PCT = 5
# A core's rate that is taken for the job's would be wrong by the number of cores, so there is no default.
_NEED_PER = ("compute_rate", "memory_bandwidth")


def _check_role(name: str) -> str:
    if name not in ROLES:
        raise ValueError(unknown("role", name, ROLES))
    return name


def _check_pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"this is no regular expression: {error}") from None
    return text


Pattern = Annotated[str, AfterValidator(_check_pattern)]


class Role(Model):
    """The name alone may stand for this."""

    name: Annotated[str, AfterValidator(_check_role)] = Field(description="Such as `time_to_solution`.")
    case: Pattern = Field(".*", description="A pattern for the whole name of the cases in which it has the role.")
    precedence: int = Field(0, description="Where one of several metrics must be chosen, the lowest comes first.")
    operation: Name | None = Field(None, description="For `collective_time`, such as `allreduce`. Default: the case.")
    is_alone: bool = Field(False, description="One rank, or one pair, works while the others wait.")
    turns: Count = Field(1, description="For `contended_latency`: the ranks take this many turns within the time.")
    assumed_nodes: Count | None = Field(None, description="For imported rows that state no nodes.")
    assumed_ranks: Count | None = Field(None, description="For imported rows that state no ranks.")


def _as_roles(value: object) -> object:
    listed = value if isinstance(value, list | tuple) else [value]
    return [{"name": each} if isinstance(each, str) else each for each in listed]


Roles = Annotated[tuple[Role, ...], BeforeValidator(_as_roles)]


def misfit(role: Role, unit: str, per: Per | None) -> str:
    """Why a metric cannot have this role, or else nothing."""
    wanted = ROLES[role.name].unit
    units = (wanted, "s/step") if role.name == "time_per_step" else (wanted,)
    if all(factor_between(unit, each) is None for each in units):
        return f"the role {role.name} needs a unit that converts to {wanted}, not '{unit}'"
    if role.name in _NEED_PER and not per:
        return f"the role {role.name} needs `rate_per`, which is job, node, rank or core"
    if role.name == "flop_rate" and per not in (None, "job"):
        return f"the role flop_rate is the rate of the whole job, not that of a {per}"
    return ""
