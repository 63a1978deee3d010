"""What goes into figures. Drawing is replaced by a record of what would be drawn."""

import csv
import io
import subprocess
import sys
from itertools import pairwise

import pytest

from report.builder import Builder, large_sweep
from seatrial.project import BUNDLE
from seatrial.report import drawing
from seatrial.report.document import Cell, Picture
from seatrial.report.figures import MOST_PANELS, figures
from seatrial.report.sorting import sort_key


@pytest.fixture
def panels(monkeypatch):
    drawn = []

    def record(title, lines, *_):
        drawn.append((title.replace("\u00a0", " "), lines))
        return Picture("", 1, title)

    monkeypatch.setattr(drawing, "draw_lines", record)
    return drawn


def test_a_large_sweep_is_faceted_and_no_two_lines_look_alike(panels):
    figures(large_sweep().experiments[0])
    assert [title for title, _ in panels] == ["1 node", "2 nodes", "4 nodes", "8 nodes", "16 nodes"]
    for _, lines in panels:
        assert len({(line.colour, line.style) for line in lines}) == len(lines) == 6
        assert {len(line.marks) for line in lines} == {4}


def test_what_is_left_out_is_named_and_is_never_the_miss(panels):
    builder = Builder()
    for nodes in range(1, 13):
        builder.stream(nodes=nodes, most=100 if nodes == 2 else 320)
    (figure,) = figures(builder.experiments[0])
    assert len(panels) == MOST_PANELS
    assert "2 nodes" in dict(panels)
    assert "6\u00a0panels" in figure.caption
    assert len(list(csv.DictReader(io.StringIO(figure.data.csv)))) == 48


def test_marks_and_data_hold_valid_rows_and_the_reference(panels):
    builder = Builder(noise=0).stream(ppns=(1, 64))
    rows = [row.model_copy(update={"value": 9000}) for row in builder.records[0].rows]
    builder.fail(builder.records[0].point, "wrong answer", rows=rows * 2)
    (figure,) = figures(builder.experiments[0])
    ((_, (line,)),) = panels
    assert line.marks == [drawing.Mark(1, 20, 20, 20), drawing.Mark(64, 320, 320, 320, 400, 240)]
    data = list(csv.DictReader(io.StringIO(figure.data.csv)))
    assert [(row["median"], row["unit"], row["verdict"], row["flags"]) for row in data] == [
        ("20.0", "GB/s", "", "simulated"),
        ("320.0", "GB/s", "pass", "simulated"),
    ]


def test_a_toolchain_keeps_its_colour_where_the_other_is_absent(panels):
    builder = Builder(("gcc", "clang")).dgemm("gcc").dgemm("clang").stream("clang")
    for experiment in builder.experiments:
        figures(experiment)
    (_, dgemm), (_, stream) = panels
    assert dgemm[0].colour != dgemm[-1].colour == stream[0].colour


def test_toolchains_on_different_layouts_do_not_look_like_rivals(panels):
    builder = Builder(("gcc", "clang")).stream("gcc", binding="compact").stream("clang", binding="spread")
    (figure,) = figures(builder.experiments[0])
    assert "compact binding, spread binding" in figure.legend.description


def test_a_report_without_a_figure_loads_no_drawing_library(tmp_path):
    script = """
import pathlib, sys
from report.builder import Builder
from seatrial.project import Project
from seatrial.report import write_report
from seatrial.results.store.store import Store
builder, project = Builder(), Project(pathlib.Path(sys.argv[1]))
builder.add("solver", {"time": 2})
store = Store(project.results)
write_report(project, store, builder.save(store), project.reports)
print(sorted({"seaborn", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=BUNDLE / "tests", text=True) == "[]\n"


@pytest.mark.parametrize(
    "texts",
    [
        ("800\u00a0ns", "1.50\u00a0µs", "2 ms at 8 B", "1,200\u00a0s"),
        ("512\u00a0B", "1\u00a0KiB", "2,000,000\u00a0B", "2\u00a0MiB"),
        ("−3.0%", "9.5%", "12% of peak"),
        ("1\u00a0node, 8 ppn", "2\u00a0nodes", "1,024\u00a0nodes"),
        ("1.00e-05", "0.5", "900"),
    ],
)
def test_cells_sort_by_value(texts):
    keys = [sort_key(Cell(text)) for text in texts]
    assert len({key["data-kind"] for key in keys}) == 1
    assert all(less["data-value"] < more["data-value"] for less, more in pairwise(keys))


def test_a_name_that_starts_with_a_digit_is_no_number():
    assert [sort_key(Cell(text)) for text in ("3-D torus", "100ppc", "64000-per-rank")] == [{}, {}, {}]


def test_an_experiment_without_plots_gets_dots():
    builder = Builder()
    builder.add("solver", {"time": [2]})
    assert figures(builder.experiments[0]) == []
    builder.add("solver", {"time": [1]}, nodes=2)
    (figure,) = figures(builder.experiments[0])
    assert figure.panels[0].description == "Time per step (s)"
    assert figure.caption.startswith("Single measurements")


@pytest.mark.parametrize(
    ("positions", "values"),
    [((0, 8, 512, 2**20), (1, 1, 2, 900)), ((0, 1), (0, 0)), ((1, 2, 64), (0, 1e-9, 5)), ((-1, 0.5, 3), (1e12, 1, 1))],
)
def test_each_mark_and_both_ends_of_the_axis_are_in_view(monkeypatch, positions, values):
    monkeypatch.setattr("seatrial.report.canvas.picture", lambda figure, _: figure.axes[0])
    line = drawing.Line(
        [drawing.Mark(at, *[value] * 3) for at, value in zip(positions, values, strict=True)], drawing.COLOURS[0]
    )
    axes = drawing.draw_lines("", [line], drawing.Scale("x", positions), drawing.Scale("y", values), drawing.WIDE)
    assert axes.get_xlim()[0] < positions[0] == axes.get_xticks()[0]
    assert axes.get_xlim()[1] > positions[-1] == axes.get_xticks()[-1]
    assert axes.get_ylim()[0] <= min(values) <= max(values) < axes.get_ylim()[1]
