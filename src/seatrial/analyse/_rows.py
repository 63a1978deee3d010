"""From results to the rows and columns of the analyses' tables."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from seatrial.analyse.estimates import Estimate, Ratio
from seatrial.analyse.series import LAYOUT, Key, Result
from seatrial.system.axes import KEY_COLUMNS

Row = dict[str, object]
ESTIMATE = ("value", "low", "high", "repeats")
SERIES = (*KEY_COLUMNS, *ESTIMATE, "runs", "unit", "better", "flags")
_COUNTS = {"nodes", "ppn", "ranks", "threads", "cores", "bytes", "repeats", "runs", "below_bytes", "above_bytes"}
_COUNTS |= {"baseline_repeats", "below_half_at", "steps"}
_NUMBERS = {"x", "value", "low", "high", "speedup", "baseline", "factor", "neighbour_value", "node_hours"}
_NUMBERS |= {
    "crossover_bytes",
    "flops_per_byte",
    "compute_roof",
    "memory_roof",
    "ridge",
    "attainable",
    "typical",
    "limit",
}
_NUMBERS |= {"seconds", "setup_seconds", "seconds_per_step", "flop_rate"}
_NUMBER_ENDINGS = ("_per_rank", "_pct", "_low", "_high", "_speedup")


def frame(rows: Iterable[Mapping[str, object]], columns: Sequence[str], note: str = "") -> pd.DataFrame:
    """Typed as a results table is, also without rows: empty text is "", and an empty number is NA."""
    table = pd.DataFrame(list(rows), columns=list(columns), dtype=object)
    types = {
        name: "Int64"
        if name in _COUNTS
        else "Float64"
        if name in _NUMBERS or name.endswith(_NUMBER_ENDINGS)
        else "string"
        for name in columns
    }
    types |= {note: "string"} if note in types and note not in KEY_COLUMNS else {}
    return table.astype(types).fillna({name: "" for name in columns if types[name] == "string"})


def key_row(key: Key) -> Row:
    row: Row = {name: getattr(key, name) for name in (*KEY_COLUMNS, "unit")}
    return row | {name: getattr(key, name) or None for name in ("nodes", "ppn", "ranks", "cores")}


def estimate_row(estimate: Estimate) -> Row:
    """A single measurement has no interval."""
    spread = {"low": estimate.low, "high": estimate.high} if estimate.repeats > 1 else {}
    return {"value": estimate.median, "repeats": estimate.repeats, **spread}


def series_row(result: Result, *sources: Result | None) -> Row:
    """With the flags of the other `sources` that its figures come from."""
    facts = {"runs": len(set(result.runs)), "better": result.better, "flags": flags_cell(result, *sources)}
    return key_row(result.key) | estimate_row(result.estimate) | facts


def flags_cell(*sources: Result | None) -> str:
    return " ".join(sorted({flag for source in sources if source for flag in source.flags}))


def with_ends(name: str) -> tuple[str, str, str]:
    """A column, and the two for its interval."""
    stem, percent, _ = name.partition("_pct")
    return name, f"{stem}_low{percent}", f"{stem}_high{percent}"


def ratio_row(name: str, ratio: Ratio, scale: float = 1, less: float = 0) -> Row:
    values = (ratio.value, *(ratio.interval or ()))
    return {column: scale * (value - less) for column, value in zip(with_ends(name), values, strict=False)}


def judged(ratio: Ratio, is_clear: bool, above: str, below: str) -> str:
    if ratio.interval is None:
        return "too few repeats"
    return "within noise" if not is_clear else above if ratio.value > 1 else below


def described(columns: Mapping[str, object]) -> str:
    """For instance "nodes=4 ppn=8"."""
    return " ".join(
        f"{name}={'' if value is None or (name in LAYOUT and not value) else value}" for name, value in columns.items()
    )
