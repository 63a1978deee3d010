"""Reading /proc and /sys, where any file may be missing, unreadable or empty."""

from pathlib import Path

from seatrial.system.probe.processor import integer
from seatrial.util.cpusets import parse_cpus


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def read_number(path: Path) -> int | None:
    return integer(read(path))


def read_list(path: Path) -> frozenset[int]:
    try:
        return parse_cpus(read(path))
    except ValueError:
        return frozenset()


def fields_of(text: str) -> dict[str, str]:
    """The first value of each key in lines of `key: value`, with the keys in lower case."""
    fields: dict[str, str] = {}
    for line in text.splitlines():
        key, colon, value = line.partition(":")
        if colon:
            fields.setdefault(" ".join(key.lower().split()), value.strip())
    return fields
