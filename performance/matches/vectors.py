"""Whether the compiler has vectorised a loop, read from the program's machine code."""

import platform
import re

from rig import Absent, Rig

# A division of packed doubles, and the lanes of its registers. SVE has at least two.
_DIVISIONS = {
    "x86_64": {r"\bv?divpd\s.*%xmm": 2, r"\bvdivpd\s.*%ymm": 4, r"\bvdivpd\s.*%zmm": 8},
    "aarch64": {r"\bfdivr?\s+(v\d+\.2d|z\d+\.d)": 2},
}


def lanes_of_division(rig: Rig, program: str, source: str) -> int:
    """The widest in the source file's functions. Where a cell has one division, each lane is a cell."""
    if platform.machine() not in _DIVISIONS:
        raise Absent(f"the vector instructions of {platform.machine()} are not known")
    objdump = rig.peer("objdump", "install binutils", uses_mpi=False)
    # A file's static functions, which include those that OpenMP makes, follow its name in the symbol table.
    symbols = rig.execute(objdump, "--syms", program).partition(f" {source}\n")[2].partition(" df ")[0]
    code = ""
    for address, size in re.findall(r"^(\w+) l +F \.text\s+(\w+)", symbols, flags=re.MULTILINE):
        start, end = int(address, 16), int(address, 16) + int(size, 16)
        code += rig.execute(objdump, "--disassemble", f"--start-address={start}", f"--stop-address={end}", program)
    if not code:
        raise Absent(f"{program} has no symbols for {source}")
    return max(
        (lanes for pattern, lanes in _DIVISIONS[platform.machine()].items() if re.search(pattern, code)), default=1
    )
