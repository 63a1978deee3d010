"""The words for a verdict and for a decision. The store and the analyses use them too, so they lie below judge/."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """On anything that is judged, from worst to best. The manual says which of them a point, series or host can get."""

    FAILED = "failed"
    MISSED = "missed"
    REGRESSED = "regressed"
    SLOW = "slow"
    MISSING = "missing"
    NOT_RUN = "not run"
    INCONCLUSIVE = "inconclusive"
    WARNING = "warning"
    NO_REFERENCE = "no reference"
    IMPROVED = "improved"
    NEW = "new"
    OK = "ok"
    PASS = "pass"
    SKIPPED = "skipped"

    @property
    def fails_gate(self) -> bool:
        return severity(self) < severity(Verdict.INCONCLUSIVE)


_SEVERITY: dict[str, int] = {verdict: place for place, verdict in enumerate(Verdict)}


def severity(verdict: str) -> int:
    """Sorts the worst first."""
    return _SEVERITY[verdict]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=severity, default=Verdict.SKIPPED)


class Decision(StrEnum):
    """On a whole run, from worst to best."""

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
