"""The profile library is built as one file, so the compiler would not mind a cycle among its modules."""

import re
from graphlib import TopologicalSorter

from kernels.conftest import SOURCE, execute

FOLDER = SOURCE / "profile"


def test_includes_and_calls_point_one_way(embedded_bin, tmp_path):
    """A module is a header and the .c file of its name."""
    uses = {path.stem: set() for path in FOLDER.iterdir()}
    for path in FOLDER.iterdir():
        uses[path.stem] |= {*re.findall(r'#include "(\w+)\.h"', path.read_text())}
    homes, needs = {}, []
    for path in FOLDER.glob("*.c"):
        execute(embedded_bin / "mpicc", "-D_GNU_SOURCE", "-c", path, "-o", tmp_path / "module.o")
        for line in execute("nm", "--extern-only", "--portability", tmp_path / "module.o").stdout.splitlines():
            symbol, kind, *_ = line.split()
            if kind == "U":
                needs.append((path.stem, symbol))
            else:
                homes[symbol] = path.stem
    for module, symbol in needs:
        uses[module].add(homes.get(symbol, module))

    order = list(TopologicalSorter({module: used - {module} for module, used in uses.items()}).static_order())
    # This module has no header of its own, so only the symbols show who calls it.
    assert "translation" in uses["call"]
    assert order[-1] == "entries"
