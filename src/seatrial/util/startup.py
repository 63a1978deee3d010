"""Starting and ending a short-lived process quickly."""

import atexit
import gc

_ALLOCATIONS_PER_COLLECTION = 100_000


def pause_gc() -> None:
    """Imports make many objects and no garbage, and searching them costs a quarter of a step's time."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
