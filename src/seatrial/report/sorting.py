"""What a table's cell sorts by, so that 900 MB/s comes before 1.2 GB/s."""

import re

from seatrial.report.document import Cell
from seatrial.results.verdicts import Verdict
from seatrial.util.units import unit_of

_QUANTITY = re.compile(r"([-+−]?\d+(?:,\d\d\d)*(?:\.\d+)?(?:e[-+]?\d+)?)(?:\s([^\s,;(]+)|[%×]?(?![\w-]))")


def sort_key(cell: Cell) -> dict[str, object]:
    """The cell's HTML attributes; none where it sorts as text."""
    if found := _QUANTITY.match(cell.text):
        unit = unit_of(found[2] or "")
        value = float(found[1].replace(",", "").replace("−", "-"))
        # A noun is no unit: "1 node" and "2 nodes" are of one kind.
        is_known = unit.better != "neither" or unit.kind == "B"
        return {"data-value": value * unit.factor, "data-kind": unit.kind if is_known else None}
    return {"data-value": list(Verdict).index(cell.verdict)} if cell.verdict and not cell.text else {}
