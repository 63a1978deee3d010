"""The rows of the summary frame, as the objects that the report words and draws."""

from seatrial.analyse.series import (
    KEY_FIELDS,
    LAYOUT,
    PORTABLE,
    UNKNOWN,
    Key,
    Result,
    as_frame,
    as_results,
    flags_of,
    select,
    summarise,
    telling_columns,
    timings,
)

__all__ = [
    "KEY_FIELDS",
    "LAYOUT",
    "PORTABLE",
    "UNKNOWN",
    "Key",
    "Result",
    "as_frame",
    "as_results",
    "flags_of",
    "select",
    "summarise",
    "telling_columns",
    "timings",
]
