import json
import shutil

import pytest

from seatrial.results.store.export import store_table
from seatrial.results.store.formats import Bulk
from seatrial.results.store.pending import pending
from seatrial.system.axes import COLUMNS


def test_a_record_is_never_overwritten(bench):
    record = bench.record(bench.open(), 30)
    bench.store.save_record(record.model_copy(update={"rows": ()}), Bulk(stdout="other"))
    assert bench.store.records("paper") == [record]
    assert bench.store.bulk(record).stdout == "raw"


def test_two_stores_merge_by_copying(bench, other_bench):
    records = [each.record(each.open(), value) for each, value in ((bench, 30), (other_bench, 31))]
    shutil.copytree(other_bench.store.root, bench.store.root, dirs_exist_ok=True)
    assert bench.store.records("paper") == records
    assert len(bench.store.runs("paper")) == 2


@pytest.mark.parametrize("damage", [b"", b'{"format": 1}', b"[1]", b"\xff\x00"])
def test_a_damaged_record_is_reported_and_the_rest_opens(bench, damage, caplog):
    run = bench.open()
    kept, lost = bench.record(run, 30), bench.record(run, 31)
    next(bench.store.root.rglob(f"{lost.attempt}.json")).write_bytes(damage)
    assert [record for record in bench.store.records("paper") if record.status == "ok"] == [kept]
    assert lost.attempt in caplog.text


def test_a_newer_format_is_skipped_and_not_measured_again(bench, caplog):
    record = bench.record(run := bench.open(), 30)
    path = next(bench.store.root.rglob(f"{record.attempt}.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    records = bench.store.records("paper")
    assert [record.status for record in records] == ["failed"]
    assert "format 99" in caplog.text
    assert not pending(run.points, records, retry_failed=False)


def test_the_table_holds_values_failures_and_skips(bench):
    run = bench.open({"benchmark": "dgemm", "case": "star", "nodes": [1, 2], "settings": {"orders": 1000}})
    bench.record(run)
    bench.record(run, 30, 32)
    table = store_table(bench.store, ["paper"])
    assert tuple(table.columns[: len(COLUMNS)]) == COLUMNS
    assert list(table["status"]) == ["failed", "ok", "ok", "skipped"]
    assert list(table["value"].dropna()) == [30, 32]
    assert list(table["ranks"]) == [32, 32, 32, 64]
    assert list(table["reason"]) == ["broken", "", "", "needs 2 nodes, and only 1 can be had"]


def test_a_record_that_cannot_be_read_is_not_taken_for_absent(bench):
    record = bench.record(bench.open(), 30)
    path = next(bench.store.root.rglob(f"{record.attempt}.json"))
    path.unlink()
    path.symlink_to(path)
    with pytest.raises(OSError, match="levels of symbolic links"):
        bench.store.records("paper")
