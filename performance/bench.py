"""seatrial's speed against its peers and its limits. Run it on an idle machine.

A figure is the median over the rounds. "Within noise" means that its spread reaches across the target.
Exits with 1 if a figure falls short. A peer that is not found is reported as absent.
"""

import argparse
import importlib
import os
import pkgutil
import sys
import tempfile
import time
from pathlib import Path

import parts
from ratios import ABSENT, HOLDS, SHORT, Row, exit_status, print_rows
from seatrial.util.errors import explained, unknown
from seatrial.util.messages import show_messages


def main() -> int:
    known = {part.name: importlib.import_module(f"parts.{part.name}") for part in pkgutil.iter_modules(parts.__path__)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(known)} (default: all)")
    parser.add_argument("--rounds", type=int, help="runs of each program (default: each part's own)")
    for name, part in known.items():
        part.add_options(parser.add_argument_group(name))
    options = parser.parse_intermixed_args()
    if options.rounds is not None and options.rounds < 1:
        parser.error("it takes at least 1 round")
    for name in options.parts:
        if name not in known:
            parser.error(unknown("part", name, known))

    rows: list[Row] = []
    for name in options.parts or known:
        title = str(known[name].__doc__).splitlines()[0]
        print(f"{name}: {title}\n{os.cpu_count()} CPUs, with a load of {os.getloadavg()[0]:.1f}\n", flush=True)
        start = time.monotonic()
        with tempfile.TemporaryDirectory(prefix=f"seatrial-bench-{name}-") as folder:
            found = list(known[name].measure(options, Path(folder)))
        print_rows(found)
        print(f"{name} took {time.monotonic() - start:.0f} s\n", flush=True)
        rows += found
    counts = (sum(row.verdict.startswith(verdict) for row in rows) for verdict in (HOLDS, SHORT, ABSENT))
    print("{} hold, {} fall short, {} absent".format(*counts))
    return exit_status(rows)


if __name__ == "__main__":
    show_messages(sys.stderr)
    sys.exit(explained(main))
