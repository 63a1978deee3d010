"""Simulated records: stored, merged and damaged."""

import json
import shutil
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from histories import EXPERIMENTS, History
from seatrial.judge.references import judge_run
from seatrial.results.store.export import store_table
from seatrial.results.store.formats import Bulk, Lost, Provenance, Record, Row
from seatrial.results.store.pending import pending
from seatrial.results.store.reading import with_checksum
from seatrial.results.store.store import Store
from seeded import seeded

ROWS = st.builds(
    Row,
    metric=st.just("triad"),
    value=st.floats(0, allow_infinity=False),
    unit=st.just("GB/s"),
    bytes=st.none() | st.integers(0, 2**63 - 1),
    repeat=st.integers(0, 9),
    better=st.just("higher"),
    notes=st.dictionaries(st.just("note"), st.text(max_size=4)),
)
# The point's place in the plan, the rows (none if it failed), and which of two stores gets it.
ATTEMPTS = st.lists(st.tuples(st.integers(0, 1), st.lists(ROWS, max_size=3), st.booleans()), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return History(tmp_path_factory.mktemp("project")).open("a", EXPERIMENTS[:1])


def new_store(tmp_path_factory, run):
    store = Store(tmp_path_factory.mktemp("results"))
    store.save_run(run)
    return store


def saved(store, run, number, index, rows):
    point = run.points[index].point
    record = Record(
        **{"attempt": f"stream-{point.id}-{number}", "system": "paper", "suite": run.suite.name, "run": run.id},
        **{"point": point, "status": "ok" if rows else "failed", "rows": rows, "flags": ("simulated",)},
        time=run.started + timedelta(microseconds=number),
        provenance=Provenance(seatrial="0"),
    )
    store.save_record(record, Bulk())
    return record


@seeded(12)
@given(attempts=ATTEMPTS)
def test_merged_stores_give_back_each_value_once(tmp_path_factory, run, attempts):
    stores = [new_store(tmp_path_factory, run) for _ in range(2)]
    records = [saved(stores[which], run, number, index, rows) for number, (index, rows, which) in enumerate(attempts)]
    shutil.copytree(stores[1].root, stores[0].root, dirs_exist_ok=True)
    shutil.copytree(stores[0].root, stores[1].root, dirs_exist_ok=True)
    assert stores[0].records("paper") == stores[1].records("paper") == records
    table, rows = store_table(stores[0], ["paper"]), [row for record in records for row in record.rows]
    assert table["value"].dropna().tolist() == [row.value for row in rows]
    assert table["bytes"].dropna().tolist() == [row.bytes for row in rows if row.bytes is not None]
    assert (table["status"] == "failed").sum() == sum(not record.rows for record in records)
    measured = {record.point for record in records if record.rows}
    due = pending(run.points, records, retry_failed=True)
    assert {planned.point for planned in due} == {planned.point for planned in run.points} - measured


def places_in(content):
    """Each as the list or mapping that holds a value, and its key there."""
    for key, value in content.items() if isinstance(content, dict) else enumerate(content):
        yield content, key
        if isinstance(value, dict | list):
            yield from places_in(value)


@seeded(50)
@given(rows=st.lists(ROWS, min_size=1, max_size=2), data=st.data())
def test_a_record_that_is_cut_or_mistyped_fails_its_point_alone(tmp_path_factory, run, rows, data):
    store = new_store(tmp_path_factory, run)
    kept, damaged = (saved(store, run, index, index, rows) for index in range(2))
    (path,) = store.root.rglob(f"{damaged.attempt}.json")
    if data.draw(st.booleans()):
        path.write_bytes(path.read_bytes()[: data.draw(st.integers(0, path.stat().st_size - 1))])
    else:
        content = json.loads(path.read_bytes())
        del content["checksum"]
        holder, key = data.draw(st.sampled_from(list(places_in(content))))
        kind = float if type(holder[key]) is int else type(holder[key])
        holder[key] = data.draw(st.sampled_from([each for each in (True, 0.5, "1", [], {}) if type(each) is not kind]))
        path.write_bytes(with_checksum(json.dumps(content).encode()))
    records = store.records("paper")
    assert [each for each in records if not isinstance(each, Lost)] == [kept]
    assert path.name in judge_run(run, records)[1].reason
    assert pending(run.points[:2], records, retry_failed=False) == [run.points[1]]


@seeded(100)
@given(rows=st.lists(ROWS, min_size=1, max_size=2), data=st.data())
def test_no_flipped_bit_goes_unseen(tmp_path_factory, run, rows, data):
    store = new_store(tmp_path_factory, run)
    (path,) = store.root.rglob(f"{saved(store, run, 0, 0, rows).attempt}.json")
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    path.write_bytes(content)
    assert [type(record) for record in store.records("paper")] == [Lost]
