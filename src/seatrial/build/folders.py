"""Folders that appear whole or not at all."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """An empty folder, which takes the given name once the block has ended well."""
    with scratch_in(folder.parent) as scratch:
        draft = scratch / "draft"
        draft.mkdir()
        yield draft
        publish(draft, folder, Path.is_dir)


def publish(draft: Path, folder: Path, is_intact: Callable[[Path], bool]) -> None:
    """Gives a draft within a scratch folder its name. A damaged folder of that name goes with the scratch."""
    if folder.is_dir() and not is_intact(folder):
        folder.rename(draft.with_name("damaged"))
    try:
        draft.rename(folder)
    except OSError:
        # Another process may have finished the same work first.
        if not is_intact(folder):
            raise
