"""Reports of the profile library, made up: four ranks on two nodes, for two seconds."""

import json

from seatrial.analyse.profile import profiles
from seatrial.analyse.summary import summarise
from seatrial.parsers.profile_names import SPREADS
from seatrial.parsers.recognition import find_runs, installed_formats
from seatrial.parsers.rows import rows_by_run
from seatrial.results.table import make_table

JOB = {"record": "job", "format": 1, "program": "app", "mpi": "Made-up MPI", "cpu": "GenuineIntel-6-143"}
JOB |= {"ranks": 4, "nodes": 2, "least_ppn": 2, "most_ppn": 2, "window": "whole", "steps": None}
TIMES = {"seconds": (2, 2), "mpi_seconds": (0.5, 0.8), "outside_seconds": (1.5, 1.9)}
ALLREDUCE = {"record": "collective", "function": "allreduce", "ranks": 2, "bin": 8}
TRAFFIC = (
    {"record": "function", "function": "isend", "calls": 240, "bytes": 288000, "seconds": 0.4},
    {"record": "function", "function": "allreduce", "calls": 60, "bytes": 560, "seconds": 1.6},
    {"record": "messages", "function": "isend", "path": "on_node", "bin": 1024, "count": 160, "bytes": 192000},
    {"record": "messages", "function": "isend", "path": "off_node", "bin": 1024, "count": 80, "bytes": 96000},
    ALLREDUCE | {"nodes": 1, "calls": 40, "bytes": 320, "seconds": 0.4},
    ALLREDUCE | {"nodes": 2, "calls": 20, "bytes": 240, "seconds": 1.2},
    {"record": "interval", "bin": 2**26, "count": 56, "seconds": 5.6},
    {"record": "burst", "bin": 2, "count": 120, "messages": 240},
)


def counter(event, count, **more):
    return {"record": "counter", "name": event, "event": event, "count": count, "running": 1} | more


def report(*more, traffic=TRAFFIC, times=TIMES, **job):
    spreads = dict.fromkeys(SPREADS, (2, 3)) | times
    lines = [
        {"record": "spread", "of": of, "min": 0, "mean": mean, "max": most} for of, (mean, most) in spreads.items()
    ]
    lines = [JOB | job, *lines, *traffic, *more]
    return "".join(f"@profile {json.dumps(line)}\n" for line in [*lines, {"record": "end", "records": len(lines) + 1}])


def rows_in(text, **columns):
    runs = rows_by_run(find_runs(text, installed_formats()))
    return [{"system": "atlas"} | row | columns for rows in runs for row in rows]


def profiles_in(rows):
    return profiles(summarise(make_table(rows)))
