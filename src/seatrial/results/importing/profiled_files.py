"""Remembering the logs that a profiled command writes itself, so that an import does not take them for timings."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seatrial.results.store.store import Store, file_state
from seatrial.util.files import file_sha256, write_atomically

# Anything larger is a checkpoint, and no log.
_MOST_BYTES = 2**26


def _mark(store: Store, path: Path) -> Path:
    return store.root / ".profiled" / file_sha256(path)


def _states(folder: Path) -> dict[Path, tuple[int, int]]:
    return {path: file_state(path) for path in folder.iterdir() if path.is_file()}


@contextmanager
def noting_files(store: Store, folder: Path) -> Iterator[None]:
    before = _states(folder)
    yield
    for path, state in _states(folder).items():
        if state != before.get(path) and 0 < state[0] <= _MOST_BYTES:
            with suppress(FileNotFoundError, PermissionError):
                write_atomically(_mark(store, path), "")


def was_profiled(store: Store, path: Path) -> bool:
    return (store.root / ".profiled").is_dir() and path.is_file() and _mark(store, path).exists()
