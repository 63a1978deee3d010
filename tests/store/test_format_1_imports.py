"""format-1-imports holds a real profile, imported and then corrected, and a made-up table. It must always open."""

from pathlib import Path

from seatrial.results.store.export import store_table
from seatrial.results.store.imports import current_imports, raw_text
from seatrial.results.store.store import Store

STORE = Store(Path(__file__).parent / "format-1-imports")


def test_it_opens_whole():
    table = store_table(STORE, STORE.systems())
    assert len(table) == 17
    headline = table[table["metric"] == "time"][["system", "value", "toolchain", "flags"]]
    assert headline.to_numpy().tolist() == [
        ["paper", 2.5, "", "simulated imported"],
        ["vm", 0.078001, "openmpi", "profiled imported"],
    ]
    assert set(table[table["system"] == "vm"]["ppn"]) == {2}


def test_its_text_is_known_again():
    """Otherwise an upgrade would store the file twice."""
    (entry,) = current_imports(STORE, "vm")
    assert entry.starts(raw_text(STORE, entry))
