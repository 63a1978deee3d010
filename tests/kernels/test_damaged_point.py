"""A damaged payload, from the kernel to the gate."""

from folders import rows_of


def test_a_corrupted_payload_fails_its_point_and_the_run(folder, shims):
    settings = {"bytes": [64], "work": [0], "seconds": 0.001}
    damage = {"preload": [str(shims["transfer_faults"])], "variables": {"FAULT": "flipped-bit", "FAULT_RANK": "1"}}
    folder.suite(
        {"benchmark": "overlap", "variant": ["plain", "damaged"], "settings": settings}, variants={"damaged": damage}
    )
    assert folder.seatrial("run").returncode == 1
    rows = rows_of(folder.seatrial("export"))
    assert {(row["variant"], row["status"]) for row in rows} == {("", "ok"), ("damaged", "failed")}
    (failed,) = (row for row in rows if row["status"] == "failed")
    assert all(fact in failed["reason"] for fact in ("rank 1", "byte 63", "rank 0"))
    assert not failed["value"]
