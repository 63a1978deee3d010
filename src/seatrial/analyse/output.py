"""The columns of the tables that `seatrial analyse` prints, and their types."""

from collections.abc import Sequence

import pandas as pd

from seatrial.analyse.pairs import with_ends
from seatrial.results.table import KEY_DTYPES
from seatrial.system.axes import KEY_COLUMNS

ESTIMATE = ("value", "low", "high", "repeats")
SERIES = (*KEY_COLUMNS, *ESTIMATE, "runs", "unit", "better", "flags")
_COUNTS = ("cores", "repeats", "runs", "below_bytes", "above_bytes", "baseline_repeats", "below_half_at", "steps")
_NUMBERS = (
    *("value", "low", "high", "speedup", "baseline", "factor", "neighbour_value", "node_hours", "crossover_bytes"),
    *("flops_per_byte", "compute_roof", "memory_roof", "ridge", "attainable", "typical", "limit"),
    *("seconds", "setup_seconds", "seconds_per_step", "flop_rate"),
)
_NUMBER_ENDINGS = ("_per_rank", "_pct", "_low", "_high", "_speedup")
_TYPES = KEY_DTYPES | dict.fromkeys(_COUNTS, "Int64") | dict.fromkeys(_NUMBERS, "Float64")


def in_percent(frame: pd.DataFrame, ratio: str, name: str, less: float = 0) -> pd.DataFrame:
    """Adds a ratio and its interval under another name, in per cent. With a `less` of 1, that is the change."""
    columns = zip(with_ends(name), with_ends(ratio), strict=True)
    return frame.assign(**{shown: 100 * (frame[own] - less) for shown, own in columns})


def typed(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """These columns, typed as a results table is, also if `frame` lacks them: empty text is "", an empty number NA."""
    types = {name: _TYPES.get(name, "Float64" if name.endswith(_NUMBER_ENDINGS) else "string") for name in columns}
    table = frame.reindex(columns=list(columns)).astype(types).reset_index(drop=True)
    return table.fillna({name: "" for name in columns if types[name] == "string"})
