from dataclasses import replace

from judge.simulation import Faults, Simulation, machine
from seatrial.report.nodes.section import aspect_table
from seatrial.results.store.store import Store


def test_the_table_of_the_nodes_keeps_variants_apart(tmp_path):
    nodes = Simulation(machine(1, 4), Store(tmp_path)).run(Faults(), ["node-stream"])
    halved = [
        replace(each, point=each.point.model_copy(update={"variant": "half"}), value=each.value / 2)
        for each in nodes.readings
    ]
    table = aspect_table(replace(nodes, readings=[*nodes.readings, *halved]))
    whole, half = (float(row[2].text.split()[0]) for row in table.rows)
    assert 1.98 < whole / half < 2.02
    assert "half" in repr(table.rows[1][0])
