"""The one decision. The exit status, verdict.json, JUnit, the terminal and the report only show it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args

Weight = Literal["fault", "doubt", "remark"]

_MOST_EVIDENCE = 5


class Decision(StrEnum):
    """From worst to best."""

    NO_GO = "no go"
    UNDECIDED = "undecided"
    """Nothing speaks against the machine, but too little vouches for it."""
    GO = "go"
    """All that a gated run is held against was measured, and holds."""
    PASS = "pass"
    """The run is not gated, and nothing failed or missed a firm reference."""

    @property
    def exit_status(self) -> int:
        return {Decision.NO_GO: 1, Decision.UNDECIDED: 3}.get(self, 0)


@dataclass(frozen=True)
class Ground:
    """One thing that bears on the decision."""

    weight: Weight
    reason: str
    """A clause without a full stop, as is `next_step`."""
    next_step: str = ""
    evidence: tuple[str, ...] = ()


def examples(texts: Iterable[object]) -> tuple[str, ...]:
    found = list(map(str, texts))
    more = [f"and {len(found) - _MOST_EVIDENCE:,} more"] if len(found) > _MOST_EVIDENCE else []
    return (*found[:_MOST_EVIDENCE], *more)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def decide(grounds: Iterable[Ground], *, is_gated: bool) -> Decision:
    weights = {ground.weight for ground in grounds}
    if "fault" in weights:
        return Decision.NO_GO
    if "doubt" in weights:
        return Decision.UNDECIDED
    return Decision.GO if is_gated else Decision.PASS


def weightiest_first(grounds: Iterable[Ground]) -> tuple[Ground, ...]:
    return tuple(sorted(grounds, key=lambda ground: get_args(Weight).index(ground.weight)))


def exit_status(decisions: Iterable[Decision]) -> int:
    """Of several systems: the worst one's."""
    return min(decisions, key=list(Decision).index).exit_status
