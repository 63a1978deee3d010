"""The names under which a profile's figures stand in the results table."""

PROFILED = "profiled"
BENCHMARK = "profile"
"""That of a profile which no check has made."""
NOTICE = "@profiled by seatrial, so the times below are no measurements"
"""Heads the output of a command whose report goes elsewhere, so that importing that output gives no timings."""
ROUTES = ("self", "on_node", "off_node")
SPREADS = (
    *("peers", "off_node_peers"),
    *(f"{where}_{what}" for where in ("on_node", "off_node", "node_off_node") for what in ("messages", "bytes")),
)
"""Each stands in the table as `mean_NAME` and `most_NAME`."""
NO_COUNTERS = {
    "not_asked": "no counters were asked for that give flops and memory traffic",
    "absent": "the machine offers no hardware counters, as is usual in a virtual machine",
    "forbidden": "the system forbids reading the counters; see kernel.perf_event_paranoid",
    "unknown_processor": "seatrial knows no events for this processor's flops and memory traffic",
    "incomplete": "the counters of flops or of memory traffic could not be read",
}
"""A row `no_counters_NAME` says why the counters gave no flops per byte."""
