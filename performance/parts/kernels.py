"""The kernels beside their peers, with the same Open MPI, BLAS and cores."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from matches import dgemm, md, memory, pingpong
from ratios import Row, absent
from rig import Absent, Rig

MATCHES = {"stream+lbm": memory.rows, "dgemm": dgemm.rows, "pingpong": pingpong.rows, "md": md.rows}


def add_options(options: argparse._ArgumentGroup) -> None:
    options.add_argument("--kernel", action="append", choices=MATCHES, help="only this one; may be repeated")
    options.add_argument("--compiler", help="for the kernels (default: the one that Open MPI's wrapper calls)")
    for peer, command in {
        "stream": "stream_c.exe",
        "hpcc": "hpcc",
        "osu": "osu_latency",
        "netpipe": "NPopenmpi",
        "lammps": "lmp",
    }.items():
        options.add_argument(f"--{peer}", default=command, metavar="PROGRAM", help="default: %(default)s")
    options.add_argument(
        "--lammps-cflags", default="-O2", metavar="FLAGS", help="those of LAMMPS's build (default: Debian's, -O2)"
    )
    options.add_argument("--md-in-full", action="store_true", help="the check's atoms and steps: eight times the work")


def measure(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    try:
        rig = Rig.build(folder, options.compiler)
    except Absent as why:
        yield absent("kernels", str(why))
        return
    tools = rig.manifest
    print(f"{tools.compiler} with -O3 {tools.cflags}; {tools.mpi}; {tools.blas or 'no BLAS'}\n", flush=True)
    for name in dict.fromkeys(options.kernel or MATCHES):
        try:
            yield from MATCHES[name](rig, options)
        except Absent as why:
            yield absent(name, str(why))
