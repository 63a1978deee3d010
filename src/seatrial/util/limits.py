"""How large an input may be. docs/input.md lists these."""

from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from seatrial.util.errors import UsageError
from seatrial.util.files import shown

MIB = 2**20
CONFIG_BYTES = 16 * MIB
BASELINE_BYTES = 256 * MIB
DESCRIPTION_BYTES = 64 * MIB
"""For what `probe` reads."""
OUTPUT_BYTES = 256 * MIB
"""For what `parse` and `import` read."""
TABLE_BYTES = 1024 * MIB
MOST_ROWS = 10_000_000
MOST_COLUMNS = 1_000
MOST_CELL_CHARACTERS = 1_000_000
MOST_TITLE_ROWS = 49
MOST_NESTING = 50
MOST_ALIASED_VALUES = 100_000
MOST_NODES = 1_000_000


class TooLarge(UsageError):
    def __init__(self, source: object, most_bytes: int) -> None:
        super().__init__(f"{source}: holds more than {most_bytes // MIB:,} MiB, which is the limit for such a file")


def read_within(file: BinaryIO | BufferedIOBase, most_bytes: int, source: object) -> bytes:
    """All of it. It stops at the limit, since a pipe or a compressed file does not tell its size."""
    if len(data := file.read(most_bytes + 1)) > most_bytes:
        raise TooLarge(source, most_bytes)
    return data


def read_file(path: Path, most_bytes: int) -> bytes:
    try:
        if path.stat().st_size > most_bytes:
            raise TooLarge(shown(path), most_bytes)
        with path.open("rb") as file:
            return read_within(file, most_bytes, shown(path))
    except OSError as error:
        raise UsageError(f"{shown(path)}: {error.strerror}") from None
