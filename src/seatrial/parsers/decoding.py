"""From a file to its text."""

import gzip
import io
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from seatrial.util.errors import UsageError
from seatrial.util.limits import MIB, OUTPUT_BYTES, TooLarge
from seatrial.util.text import UTF_16_MARKS, decoded

GZIP, PARQUET, ZIP = b"\x1f\x8b", b"PAR1", b"PK\x03\x04"
_HEAD = 256


class Unreadable(UsageError):
    """The file is damaged."""


class Content(NamedTuple):
    data: bytes
    is_cut: bool = False
    """It was compressed, and that stream ends early."""

    @property
    def is_parquet(self) -> bool:
        return self.data.startswith(PARQUET)

    @property
    def text(self) -> str:
        return decoded(self.data)


def read_content(path: Path) -> Content:
    """Unpacked. That of a binary file is empty, since a job's folder may hold huge ones."""
    with path.open("rb") as file:
        if not file.peek().startswith(GZIP):
            return _read(file, path)
        try:
            return _read(gzip.GzipFile(fileobj=file), path)
        except (gzip.BadGzipFile, zlib.error) as error:
            raise Unreadable(f"{path}: the compressed data is damaged: {error}") from None


def _read(file: io.BufferedIOBase, path: Path) -> Content:
    # Of all zip archives, only the name tells a workbook without reading it.
    is_workbook = not {".xlsx", ".xlsm"}.isdisjoint(map(str.lower, path.suffixes))
    data = bytearray()
    with suppress(EOFError):
        data += (head := file.read(_HEAD))
        if b"\0" in head and not head.startswith((PARQUET, *UTF_16_MARKS, *[ZIP] * is_workbook)):
            return Content(b"")
        for part in iter(lambda: file.read1(MIB), b""):
            data += part
            if len(data) > OUTPUT_BYTES:
                raise TooLarge(path, OUTPUT_BYTES)
        return Content(bytes(data))
    return Content(bytes(data), is_cut=True)
