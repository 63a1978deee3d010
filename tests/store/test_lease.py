import errno
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from seatrial.results.store import lease
from seatrial.results.store.store import Store
from seatrial.util.errors import UsageError

HOLD = """
import pathlib, sys
from seatrial.results.store import lease
from seatrial.results.store import store
lease.acquire(store.Store(pathlib.Path(sys.argv[1])), "s")
print(flush=True)
input()
"""


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def foreign(store, monkeypatch):
    """A lease that a process on another login node took."""
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 0.1)
    monkeypatch.setattr(lease, "LAPSE_SECONDS", 1.5)
    holder = lease.Holder(host="login2", space="elsewhere", pid=1, start="0")
    path = store.root / ".leases" / "s" / "000007"
    path.parent.mkdir(parents=True)
    path.write_text(holder.model_dump_json())
    return lease.Lease(path=path, holder=holder)


def test_a_living_holder_keeps_the_lease_and_a_killed_one_loses_it(store):
    argv = [sys.executable, "-c", HOLD, store.root]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(UsageError, match=f"process {holder.pid}"):
            lease.acquire(store, "s")
        holder.kill()
    assert lease.current_holder(store, "s") is None
    assert lease.acquire(store, "s").is_held()


@pytest.mark.parametrize("refusal", [None, errno.EPERM, errno.EOPNOTSUPP])
def test_of_simultaneous_starts_one_wins_also_without_hard_links(store, monkeypatch, refusal):
    def link(*paths):
        raise OSError(refusal, os.strerror(refusal))

    if refusal:
        monkeypatch.setattr(os, "link", link)
    barrier = threading.Barrier(8)

    def start():
        barrier.wait()
        return lease.acquire(store, "s")

    with ThreadPoolExecutor(8) as pool:
        errors = [future.exception() for future in [pool.submit(start) for _ in range(8)]]
    assert sorted(type(error).__name__ for error in errors) == ["NoneType", *["UsageError"] * 7]
    assert [path.name for path in (store.root / ".leases" / "s").iterdir()] == ["000001"]


def test_a_silent_holder_elsewhere_is_replaced_and_learns_of_it(store, foreign):
    assert foreign.is_held()
    assert lease.acquire(store, "s").is_held()
    assert not foreign.is_held()


def test_a_holder_elsewhere_that_beats_keeps_the_lease_though_its_clock_is_behind(store, foreign, monkeypatch):
    def beat_meanwhile(seconds):
        os.utime(foreign.path, (time.time() - 9,) * 2)

    os.utime(foreign.path, (time.time() - 10,) * 2)
    monkeypatch.setattr(lease, "time", SimpleNamespace(time=time.time, monotonic=lambda: 0, sleep=beat_meanwhile))
    with pytest.raises(UsageError, match="login2"):
        lease.acquire(store, "s")


def test_a_holder_that_proc_hides_from_this_user_is_not_taken_for_dead(monkeypatch):
    def refuse(pid, signal):
        raise PermissionError

    hidden = lease.Holder.this_process().model_copy(update={"pid": 2**22 + 1})
    assert hidden.is_alive() is False
    monkeypatch.setattr(os, "kill", refuse)
    assert hidden.is_alive() is None
