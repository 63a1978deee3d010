"""Profiles and advice in the reports, on made-up machines. Only the last tests draw."""

import csv
import io
import re
from pathlib import Path

import pytest

from mentions import mentions, one_mentions
from report.builder import Builder
from report.machines import evidence, rows
from report.made_up_profiles import POINT, intensity, measured, profile, systems, timed
from report.reading import Page, pdf_pages, squeezed
from seatrial.cli import main
from seatrial.parsers.recognition import find_runs
from seatrial.parsers.rows import rows_by_run
from seatrial.project import Project
from seatrial.report import canvas, drawing, marks, write_index, write_report
from seatrial.report.comparison import compose_comparison
from seatrial.report.compose import compose
from seatrial.report.document import Figure, Findings, Paragraph, Picture, Table
from seatrial.report.from_table import compose_from_table
from seatrial.report.gathering import from_imports
from seatrial.report.predictions import pictures as predicted
from seatrial.report.profiles import pictures
from seatrial.results.importing.outputs import known_formats
from seatrial.results.store.formats import Row
from seatrial.results.store.store import Store
from seatrial.results.verdicts import Verdict

SAMPLES = Path(__file__).parents[1] / "importing" / "samples"
WORK = intensity(0.5, rate=16)


@pytest.fixture
def undrawn(monkeypatch):
    for module in (drawing, pictures, predicted):
        for name in (name for name in vars(module) if name.startswith("draw_")):
            monkeypatch.setattr(module, name, lambda *_: Picture("", 1, ""))


class Said:
    def __init__(self, document):
        self.document, self.blocks = document, list(document.walk())

    def section(self, anchor):
        sections = (each for top in self.document.sections for each in (top, *top.sections))
        return next(section for section in sections if section.anchor == anchor)

    def text(self, anchor):
        blocks = list(self.section(anchor).walk())
        texts = [item.text for block in blocks if isinstance(block, Findings) for item in block.items]
        return " ".join([*texts, *(each.text for each in blocks if isinstance(each, Paragraph))]).replace("\u00a0", " ")

    def finding(self, topic):
        found = (item for block in self.blocks if isinstance(block, Findings) for item in block.items)
        return next(item.text for item in found if item.topic == topic).replace("\u00a0", " ")

    def table(self, title):
        table = next(block for block in self.blocks if isinstance(block, Table) and block.title.startswith(title))
        texts = ([cell.text.replace("\u00a0", " ") for cell in row] for row in table.rows)
        return [dict(zip((column.title for column in table.columns), row, strict=True)) for row in texts]

    def data(self, name):
        files = (block.data for block in self.blocks if isinstance(block, Table | Figure) and block.data)
        return list(csv.DictReader(io.StringIO(next(file for file in files if file.name == f"{name}.csv").csv)))

    @property
    def figures(self):
        return [block.title for block in self.blocks if isinstance(block, Figure)]


def alone(*parts):
    return Said(compose_from_table(evidence(*parts, systems=systems("a")), "a"))


def compared(*parts):
    return Said(compose_comparison(evidence(*parts, systems=systems("a", "b", "c")), []))


def three(*parts):
    return compared(measured("a"), measured("b", 1.02), measured("c", 0.3), profile(extra=WORK), *parts)


def test_a_profile_is_given_per_rank_and_second(undrawn):
    said = alone(measured("a"), profile())
    assert said.table("Traffic") == [
        {
            "Program": "app",
            "Profiled for": "10.0 s",
            "Within nodes": "30.0",
            "Between nodes": "10.0",
            "Collectives": "10.0",
        }
    ]
    assert [list(row.values())[1:] for row in said.table("MPI functions")] == [
        ["MPI_Waitall", "10.0", "", "14%"],
        ["MPI_Allreduce", "10.0", "80 B/s", "4.0%"],
        ["MPI_Isend", "40.0", "671 kB/s", "2.0%"],
    ]
    (row,) = said.data("a-profiles")
    shares = [float(row[f"{name}_pct"]) for name in ("collectives", "point_to_point_and_waiting", "outside_mpi")]
    assert shares == pytest.approx([4, 16, 80])
    assert mentions(said.text("profile-time"), "20%", "unknown noise")
    assert mentions(said.text("profile-intervals"), 99, 67.1, 134)


def test_messages_are_priced_on_the_route_that_they_take(undrawn):
    text = alone(measured("a"), profile()).text("profile-messages")
    assert mentions(text, "512 B", "1 KiB", "98%", "64 KiB", "between nodes", "Bandwidth")
    assert "Latency sets most" in alone(measured("a"), profile(size=32)).text("profile-messages")
    assert "curves end below that" in alone(measured("a"), profile(size=2**24)).text("profile-messages")
    assert mentions(alone(profile()).text("profile-messages"), "between nodes", "pingpong", "machine-choice")
    assert re.search(r"\bc\b[^.]* 3\.4", three().text("profile-messages"))


def test_a_profile_changes_no_timing(undrawn):
    times = [*timed("a", 5), *timed("b", 7), *rows("a", "app", 5, **POINT), *rows("b", "app", 7, **POINT)]
    others = [*profile(), *profile("b"), *rows("a", "other", 3, flags="profiled")]
    before, after = (compared(times, more) for more in ([], others))
    assert after.section("applications") == before.section("applications")
    assert "profiled" not in after.document.outcome.marks
    assert [row[0].text for row in after.section("profile-others").blocks[0].rows] == ["other"]


def test_many_profiles_take_no_more_figures_than_a_few(undrawn):
    def report(count):
        names = [f"app{index}" for index in range(count)]
        return three(*(profile(name=name, nodes=8 // ppn, ppn=ppn) for name in names for ppn in (1, 4)))

    few, many = report(4), report(10)
    assert len(many.figures) == len(few.figures)
    assert {row["Program"] for row in many.table("Traffic")} == {"app", *(f"app{index}" for index in range(10))}
    assert (len(many.table("Traffic")), len(many.data("profiles"))) == (12, 21)


@pytest.mark.parametrize("sample", ["full", "concise", "no-sites"])
def test_an_mpip_report_shows_what_it_holds_and_says_what_it_lacks(undrawn, sample):
    runs = find_runs((SAMPLES / f"mpip-{sample}.txt").read_text(), known_formats())
    said = alone(measured("a"), [row | {"system": "a"} for own in rows_by_run(runs) for row in own])
    assert "the times between collectives" in said.text("profile-time")
    assert "Time between collectives" not in said.figures
    assert "mpiP reads no counters" in said.text("balance")
    assert sum(float(value) for name, value in said.data("a-profiles")[0].items() if name.endswith("_pct")) == (
        pytest.approx(100 + float(said.data("a-profiles")[0]["mpi_pct"]))
    )


@pytest.mark.parametrize(
    ("extra", "facts"),
    [
        (intensity(0.5, "counters", 16), ["from hardware counters", "2.00 Gflop/s"]),
        (WORK, ["by the application", "2.00 Gflop/s", "profiler"]),
        (intensity(0.5, "user"), ["by the user", "no measured"]),
        ({"no_counters_absent": (1, "1")}, ["app", "no hardware counters"]),
        ({}, ["app", "--flops-per-byte"]),
    ],
)
def test_the_roofline_says_where_the_flops_per_byte_came_from(undrawn, extra, facts):
    assert mentions(alone(measured("a"), profile(extra=extra)).text("balance"), *facts)


def test_cache_and_tlb_rates_stand_beside_the_ppn_gap(undrawn):
    def sweep(extra):
        layouts = [{"nodes": 8 // ppn, "ppn": ppn} for ppn in (1, 4)]
        return alone(*(timed("a", 5 + own["ppn"], **own) + profile(extra=extra(own["ppn"]), **own) for own in layouts))

    said = sweep(lambda ppn: {"cache_hit_rate": (90 - 10 * ppn, "%"), "tlb_miss_rate": (ppn / 10, "%")})
    rates = [(row["Last-level hits"], row["TLB misses"]) for row in said.table("Ranks per node")]
    assert rates == [("80.0%", "0.100%"), ("50.0%", "0.400%")]
    assert mentions(said.text("applications"), "80.0%", "50.0%")
    blocks = sweep(lambda _: {"no_counters_absent": (1, "1")}).section("applications").walk()
    assert one_mentions((getattr(each, "note", "") for each in blocks), "TLB", "no hardware counters")


def test_overlapping_ranges_are_shown_as_a_tie(undrawn):
    said = three()
    assert [(row["Machine"], row["Rank"]) for row in said.table("Ranking")] == [
        *(("b", "1, tied"), ("a", "1, tied"), ("c", "3"))
    ]
    assert list(said.table("Which machine")[0].values()) == ["app", "b and a (tied)", "c"]
    assert "Measured" not in said.table("Ranking")[0]
    assert "Predicted against measured" not in said.figures


def test_predictions_are_tested_only_where_the_profile_is_not_from(undrawn):
    assert "Predicted against measured" not in three(timed("a", 10)).figures
    step = {row["machine"]: float(row["predicted_s"]) for row in three().data("advice")}
    said = three(timed("a", 10), timed("b", 125 * step["b"]), timed("c", 50 * step["c"], noise=0))
    assert mentions(said.finding("Error"), 2, "60%", "+100%", "app on c")
    assert re.findall(r"\d+", said.finding("Order")) == ["3", "2", "0", "1"]
    said = three(timed("b", 10), timed("c", 5))
    assert "off by +" in said.text("advice-1")
    assert said.table("Which machine")[0]["Measured fastest"] == "c"
    assert re.findall(r"\d+", said.finding("Order")) == ["1", "0", "1", "0"]
    assert "app on c" in said.finding("Order")


def test_a_lone_machines_measurement_outside_the_range_is_named(undrawn):
    assert "off by +100% on a" in alone(measured("a"), profile(), timed("a", 5, noise=0)).text("advice")
    assert "off by" not in alone(measured("a"), profile(), timed("a", 10)).text("advice")


def test_a_comparison_says_whose_roof_an_application_is_under(undrawn):
    assert [row["Machine"] for row in three().table("Applications on the roofline")] == ["a"]


def test_a_machine_without_data_is_not_ranked_and_told_what_to_run(undrawn):
    said = compared(measured("a"), measured("b", network=False), profile(extra=WORK))
    assert said.table("Which machine")[0]["Predicted fastest"] == "no ranking"
    assert (said.table("Ranking")[1]["Machine"], said.table("Ranking")[1]["Predicted"]) == ("b", "none")
    lack = said.section("advice-lacks").blocks[0].items[0]
    assert lack.topic == "b"
    assert all(words in lack.text for words in ("no prediction for app", "between nodes", "suite machine-choice"))


def profiled_run():
    builder = Builder()
    point = builder.plan("solver", profiled=True, **POINT)
    columns = ("metric", "value", "unit", "bytes", "x", "better")
    figures = [Row(**{name: row[name] for name in columns if name in row}, repeat=0) for row in profile(extra=WORK)]
    builder.record(point, status="ok", rows=figures, flags=("simulated", "profiled"))
    return builder


def test_a_failed_profile_shows_on_the_first_page(undrawn):
    builder = profiled_run()
    builder.fail(builder.plan("solver", profiled=True, nodes=4), "the program left no profile")
    document = compose(builder.run, builder.records, builder.bulk)
    verdicts, findings = document.summary
    assert [(row[0].text, row[1].verdict) for row in verdicts.rows] == [("Profiles", Verdict.FAILED)]
    assert "left no profile" in findings.items[0].text


def test_an_imported_profile_is_set_against_the_machines_runs(undrawn, tmp_path, monkeypatch):
    project, store = Project(tmp_path), Store(tmp_path / "results")
    Builder().pingpong(case="same-socket").save(store)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("seatrial.cli.pause_gc", lambda: None)
    for arguments in (["init", "."], ["import", str(SAMPLES / "mpip-full.txt"), "--system", "atlas"]):
        monkeypatch.setattr("sys.argv", ["seatrial", *arguments])
        assert main() == 0
    said = Said(compose_from_table(from_imports(project, store, "atlas"), "atlas"))
    assert mentions(said.text("profile-messages"), "within a node", "µs")


def test_the_parts_of_a_bar_keep_their_order_and_lengths():
    styles = dict(zip("abc", marks.SHARES, strict=False))
    with canvas.rows_panel("", ["one", "two"], 4, 0.2) as axes:
        canvas.stack(axes, [{"a": 1, "c": 4}, {"b": 2, "c": 3}], styles, 0.5)
    bars = {(round(bar.get_center()[1]), bar.get_hatch() or ""): bar for bar in axes.patches if bar.get_visible()}
    assert {name: (bar.get_x(), bar.get_width()) for name, bar in bars.items()} == {
        (0, ""): (0, 1),
        (0, "...."): (1, 4),
        (1, "////"): (0, 2),
        (1, "...."): (2, 3),
    }


def test_the_store_gives_advice_and_sets_a_profile_against_earlier_runs(tmp_path):
    project, store = Project(tmp_path), Store(tmp_path / "results")

    def save(builder, system, run_id):
        run = builder.run.model_copy(
            update={"id": run_id, "system": builder.run.system.model_copy(update={"name": system})}
        )
        store.save_run(run)
        for record in builder.records:
            store.save_record(record.model_copy(update={"system": system, "run": run_id}), builder.bulk(record))
        return run

    def machine(latency):
        return Builder().dgemm().stream(ppns=(4, 64)).pingpong(latency=latency).pingpong(case="same-socket")

    save(machine(1.5), "near", "run-1")
    save(machine(9000), "far", "run-1")
    # The comparison covers the machines that have a report, and this one's would only cost time.
    (project.reports / "far").mkdir(parents=True)
    for name in ("index.html", "report.pdf"):
        (project.reports / "far" / name).touch()
    page, _ = write_report(project, store, save(profiled_run(), "near", "run-2"), project.reports)
    for words in ("Message sizes over latency", "also from other runs", "predictions, not measurements"):
        assert squeezed(words) in Page(page).text
    index = write_index(project, store, project.reports)
    for text in (Page(index).text, "".join(pdf_pages(index.with_name("report.pdf")))):
        assert squeezed("near suits solver best") in text
    assert {link[1:] for link in Page(index).values("href") if link[0] == "#"} <= set(Page(index).values("id"))
