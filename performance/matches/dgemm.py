"""dgemm beside NumPy, on one core and the same BLAS file."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from ratios import Row, Target, against_peer, alternate
from rig import Absent, Rig, value_of
from seatrial.build.blas import BLAS_LIBRARY
from seatrial.build.libraries import named

# Short runs keep the two sides of a round close in time.
ORDERS = (256, 1024)
SECONDS, ROUNDS = 0.25, 9
TARGET = Target(least=0.98)


def rows(rig: Rig, options: Namespace) -> Iterator[Row]:
    libraries = named(rig.program("dgemm").libraries, BLAS_LIBRARY)
    if len(libraries) != 1:
        raise Absent(f"NumPy can only be given a BLAS that is one shared library, not {rig.manifest.blas}")
    blas = libraries[0]
    preload = rig.preload("same_blas", BLAS=json.dumps(blas))
    arguments = rig.arguments(rig.experiment("dgemm", orders=ORDERS, seconds=SECONDS), 1, "single")

    def own() -> list[float]:
        measurements = rig.kernel(1, "dgemm", *arguments)
        return [value_of(measurements, "rate", x=order) for order in ORDERS]

    def numpy() -> list[float]:
        program = Path(__file__).with_name("numpy_products.py")
        found = json.loads(rig.launch(1, *preload, sys.executable, "-P", program, SECONDS, *ORDERS))
        if found["blas"] != blas:
            raise Absent(f"this NumPy's products did not go to {blas}; it takes a wheel of NumPy 2")
        return list(found["rates"])

    results = alternate({"own": own, "NumPy": numpy}, options.rounds or ROUNDS)
    note = (
        f"dgemm loads {blas}, and each of NumPy's products was counted on its way there. "
        "NumPy clears C for each product and dgemm adds to it, which favours dgemm by a few percent."
    )
    for index, order in enumerate(ORDERS):
        ours, theirs = ([rates[index] for rates in results[side]] for side in ("own", "NumPy"))
        yield against_peer(f"dgemm, order {order}", "Gflop/s", ours, "NumPy", theirs, TARGET, "" if index else note)
