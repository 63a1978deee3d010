"""The profile library in programs that know nothing of it."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from kernels.launching import MPI_SETTINGS
from kernels.profile_cases import RANKS, bin_of, known_traffic, path_of

PROGRAMS = Path(__file__).parent / "programs" / "profile"
MARKER = "@profile "
every_mpi = pytest.mark.parametrize("mpi", ["embedded", "sanitized_mpich", "openmpi"], indirect=True)
both_kinds = pytest.mark.parametrize("mpi", ["embedded", "mpich"], indirect=True)


class Report:
    def __init__(self, text):
        self.records = [json.loads(line.removeprefix(MARKER)) for line in text.splitlines() if line.startswith(MARKER)]
        self.job = self.records[0]
        assert self.job["record"] == "job"
        assert self.records[-1] == {"record": "end", "records": len(self.records)}

    def table(self, kind, keys, values):
        def pick(record, names):
            picked = tuple(record[name] for name in names.split())
            return picked if len(picked) > 1 else picked[0]

        records = [record for record in self.records if record["record"] == kind]
        table = {pick(record, keys): pick(record, values) for record in records}
        assert len(table) == len(records)
        return table

    @property
    def functions(self):
        return self.table("function", "function", "calls bytes")

    @property
    def messages(self):
        return self.table("messages", "function path bin", "count bytes")

    @property
    def collectives(self):
        return self.table("collective", "function ranks nodes bin", "calls bytes")

    @property
    def spreads(self):
        return self.table("spread", "of", "min mean max")

    @property
    def warnings(self):
        return " ".join(self.table("warning", "text", "text"))


@dataclass
class Mpi:
    command: str
    library: Path
    folder: Path
    runtime: str = ""

    def compile(self, source, *flags, compiler="cc", name=None):
        tool, program = self.command.format(compiler), self.folder / (name or Path(source).stem)
        if not shutil.which(tool) or (compiler == "fort" and not shutil.which("gfortran")):
            pytest.skip(f"needs {tool} and its compiler")
        if not program.exists():
            command = [tool, "-w", "-D_GNU_SOURCE", "-I.", *flags, PROGRAMS / source, "-o", program]
            subprocess.run(command, cwd=self.folder, check=True)
        return program

    def shim(self, name):
        return self.compile(f"{name}.c", "-shared", "-fPIC")

    def launch(self, ranks, *program, preload=None, **variables):
        libraries = [self.runtime, *(preload or [self.library]), self.shim("two_hosts")]
        settings = {f"SEATRIAL_{name}": value for name, value in variables.items()}
        settings |= {"LD_PRELOAD": " ".join(map(str, libraries)), "ASAN_OPTIONS": "detect_leaks=0"}
        assignments = [f"{name}={value}" for name, value in settings.items()]
        command = [self.command.format("exec"), "-n", str(ranks), "env", *assignments, *program]
        environment = MPI_SETTINGS | {"OMP_NUM_THREADS": "1", "OMPI_MCA_io": "^ompio"}
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300)

    def habit(self, name, ranks=2, **settings):
        return self.launch(ranks, self.compile("habits.c"), name, **settings)


def report_of(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return Report(done.stdout)


def prepared(command, build, factory):
    folder = factory.mktemp("profile")
    # LD_PRELOAD cannot hold the space in the build's path.
    return Mpi(command, Path(shutil.copy(build.program("profile.so"), folder)), folder)


def debian(name, build_kernels, factory, **settings):
    if not (compiler := shutil.which(f"mpicc.{name}")):
        pytest.skip(f"needs Debian's lib{name}-dev")
    build = build_kernels(MPI_C_COMPILER=compiler, SEATRIAL_KERNELS="profile.so", **settings)
    return prepared(f"mpi{{}}.{name}", build, factory)


@pytest.fixture(scope="module")
def embedded(release, embedded_bin, tmp_path_factory):
    return prepared(f"{embedded_bin}/mpi{{}}", release, tmp_path_factory)


@pytest.fixture(scope="module")
def openmpi(build_kernels, tmp_path_factory):
    return debian("openmpi", build_kernels, tmp_path_factory)


@pytest.fixture(scope="module")
def mpich(build_kernels, tmp_path_factory):
    return debian("mpich", build_kernels, tmp_path_factory)


@pytest.fixture(scope="module")
def sanitized_mpich(build_kernels, tmp_path_factory):
    """Under the sanitizers, and finding a communicator's nodes as it would in a very large job."""
    flags = {"CMAKE_C_FLAGS": "-DMOST_TRANSLATION_STEPS=0", "CMAKE_C_FLAGS_RELEASE": "-O0"}
    mpi = debian("mpich", build_kernels, tmp_path_factory, SEATRIAL_SANITIZE="ON", **flags)
    mpi.runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    return mpi


@pytest.fixture
def mpi(request):
    return request.getfixturevalue(request.param)


def histogram(items):
    """Each item ends with its size."""
    counts, sums = Counter(), Counter()
    for *key, size in items:
        counts[*key, bin_of(size)] += 1
        sums[*key, bin_of(size)] += size
    return {key: (counts[key], sums[key]) for key in counts}


def spread(values):
    return min(values), sum(values) / len(values), max(values)


@pytest.mark.parametrize(
    ("mpi", "compiler"),
    [("embedded", "cc"), ("sanitized_mpich", "cc"), ("openmpi", "cc"), ("openmpi", "cxx")],
    indirect=["mpi"],
)
def test_known_traffic_is_counted_exactly(mpi, compiler):
    traffic = known_traffic(has_mpi_4=mpi.command.endswith(".mpich"))
    (mpi.folder / "cases.h").write_text("\n".join(traffic.lines))
    report = report_of(mpi.launch(RANKS, mpi.compile("traffic.c", compiler=compiler, name=compiler)))

    assert report.functions == {name: (calls, traffic.bytes[name]) for name, calls in traffic.calls.items()}
    assert report.messages == histogram((name, path_of(rank, to), size) for name, rank, to, size in traffic.messages)
    assert report.collectives == histogram(traffic.collectives)
    shared_collectives = sum(ranks > 1 for _, ranks, _, _ in traffic.collectives)
    assert sum(report.table("interval", "bin", "count").values()) == shared_collectives - RANKS
    assert sum(report.table("burst", "bin", "messages").values()) == len(traffic.messages)

    def sent(path, *senders):
        return [(to, size) for _, rank, to, size in traffic.messages if rank in senders and path_of(rank, to) == path]

    on, off = ([sent(path, rank) for rank in range(RANKS)] for path in ("on_node", "off_node"))
    for name, lists in [("on_node", on), ("off_node", off), ("node_off_node", [off[0] + off[1], off[2] + off[3]])]:
        assert report.spreads[f"{name}_messages"] == spread([*map(len, lists)])
        assert report.spreads[f"{name}_bytes"] == spread([sum(size for _, size in each) for each in lists])
    assert report.spreads["off_node_peers"] == spread([len(dict(each)) for each in off])
    assert report.spreads["peers"] == spread([len(dict(near + far)) for near, far in zip(on, off, strict=True)])
    job = {"ranks": 4, "nodes": 2, "least_ppn": 2, "most_ppn": 2, "window": "switched", "steps": None}
    assert job.items() <= report.job.items()
    assert not report.warnings


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
@pytest.mark.parametrize("mpi", ["sanitized_mpich", "openmpi"], indirect=True)
def test_each_fortran_call_counts_once(mpi, binding):
    flags = [f"-D{binding}", "-fallow-argument-mismatch"]
    report = report_of(mpi.launch(2, mpi.compile("traffic.F90", *flags, compiler="fort", name=binding)))
    # Per rank and step, of which there are 2 and 3.
    messages = {"isend": 48, "sendrecv": 80, "startall": 32, "put": 56}
    collectives = {"allreduce": 16, "alltoallw": 24, "allgather": 40, "barrier": 0}
    sent = messages | collectives | {"alltoallw": 48}
    calls = dict.fromkeys([*sent, "irecv", "testall", "send", "recv_init", "send_init"], 1)
    calls |= dict.fromkeys(["waitall", "wait", "request_free", "win_fence"], 2)
    assert report.functions == {name: (6 * count, 6 * sent.get(name, 0)) for name, count in calls.items()}
    assert report.messages == histogram([(name, "off_node", size) for name, size in messages.items()] * 6)
    assert report.collectives == histogram([(name, 2, 2, size) for name, size in collectives.items()] * 6)
    assert report.job["steps"] == 3


@every_mpi
def test_short_lived_threads_lose_no_call(mpi):
    report = report_of(mpi.habit("threads", ranks=1))
    threads = 25 * 4
    assert report.job["concurrent"]
    assert report.functions["sendrecv"] == (threads * 200, threads * 1600)
    assert report.messages == {
        ("sendrecv", "self", 8): (threads * 200, threads * 1600),
        ("startall", "self", 16): (threads, threads * 16),
    }
    assert 0 < report.spreads["mpi_seconds"][0] < report.spreads["seconds"][0]
    assert not report.warnings


def test_memory_does_not_grow_with_calls_threads_requests_or_communicators(embedded):
    done = embedded.habit("memory", ranks=1)
    assert report_of(done).functions["comm_dup"] == (2100, 0)
    early, late = (int(line.split()[1]) for line in done.stdout.splitlines() if line.startswith("heap"))
    # The least leak, in each of 2,000 rounds, would be 64,000 bytes.
    assert late - early < 16_000


def test_large_tables_and_sums_are_gathered_from_an_odd_number_of_ranks(sanitized_mpich):
    report = report_of(sanitized_mpich.habit("plenty", ranks=3))
    sizes = [(name, 1, 1, 8 << bits) for name in ("bcast", "allreduce", "reduce") for bits in range(31)]
    assert report.collectives == histogram(sizes * 3)
    assert report.functions["bcast"] == (93, 3 * 8 * (2**31 - 1))
    assert (report.job["least_ppn"], report.job["most_ppn"], report.job["window"]) == (1, 2, "whole")
    assert not report.warnings


def test_the_window_holds_the_marked_steps_and_their_time(openmpi):
    done = openmpi.habit("steps")
    report = report_of(done)
    assert (report.job["window"], report.job["steps"]) == ("steps", 4)
    assert report.functions == {"isend": (12, 48), "irecv": (12, 0), "waitall": (8, 0), "barrier": (8, 0)}
    assert report.table("burst", "bin", "count messages") == {2: (4, 12)}

    bounds = [[*map(float, line.split()[1:])] for line in done.stdout.splitlines() if line.startswith("between")]
    least, most = (sum(each) / 2 for each in zip(*bounds, strict=True))
    seconds, in_mpi, outside = (report.spreads[name] for name in ("seconds", "mpi_seconds", "outside_seconds"))
    assert 0.999 * least <= seconds[1] <= 1.001 * most
    assert in_mpi[1] + outside[1] == pytest.approx(seconds[1])
    assert outside[2] >= 0.08
    times = report.table("function", "function", "seconds max_seconds")
    assert sum(total for total, _ in times.values()) == pytest.approx(2 * in_mpi[1])
    assert times["isend"][0] == times["isend"][1]
    assert times["barrier"][0] / 2 <= times["barrier"][1] < times["barrier"][0]
    intervals = report.table("interval", "bin", "count seconds")
    assert sum(count for count, _ in intervals.values()) == 6
    assert sum(count for low, (count, _) in intervals.items() if low >= 2**24) >= 3
    assert all(low <= 1e9 * total / count < 2 * low for low, (count, total) in intervals.items())


def test_ranks_that_disagree_on_the_steps_give_none(embedded):
    report = report_of(embedded.habit("uneven"))
    assert report.job["steps"] is None
    assert "different numbers of steps" in report.warnings


@pytest.mark.parametrize("kernel", ["lbm", "md", "zones"])
def test_the_applications_mark_their_timed_steps(embedded, release, short_runs, kernel):
    arguments = short_runs[kernel].split()[1:]
    report = report_of(embedded.launch(2, release.program(kernel), *arguments))
    assert report.job["steps"] == int(arguments[arguments.index("--steps") + 1])
    assert report.spreads["off_node_bytes"][0] > 0
    assert not {"gather", "gatherv", "comm_split", "comm_split_type", "cart_create"} & {*report.functions}


def counted(report):
    counters = {record["name"]: record for record in report.records if record["record"] == "counter"}
    if counters["faults"].get("reason", "").startswith(("not permitted", "the kernel has no")):
        pytest.skip(f"perf_event_open: {counters['faults']['reason']}")
    return counters


def test_counters_cover_the_window_on_all_threads_or_say_why_not(sanitized_mpich):
    events = "faults=page-faults,1:0x2@*,cycles,dTLB-load-misses,rc0,other=rc0@no-such-cpu,cylces,r,1:2:3,4000:0"
    counters = counted(report_of(sanitized_mpich.habit("pages", PROFILE_EVENTS=events)))
    assert "other" not in counters
    for name in ("faults", "1:0x2"):
        # Two ranks touch 8,000 pages each. One lot more or less would be 4,000.
        assert 16_000 <= counters[name]["count"] < 18_000
        assert counters[name]["running"] == 1
    for name in ("cycles", "dTLB-load-misses", "rc0"):
        assert counters[name]["count"] is not None or "not an event" not in counters[name]["reason"]
    assert counters["4000:0"]["count"] is None
    assert counters["4000:0"]["reason"] == "this machine has no such counter"
    assert {counters[name]["reason"] for name in ("cylces", "r", "1:2:3")} == {"not an event that the library knows"}


def test_a_counter_that_took_turns_is_scaled_up(embedded):
    done = embedded.habit(
        "pages", 1, preload=[embedded.library, embedded.shim("turns")], PROFILE_EVENTS="faults=page-faults"
    )
    faults = counted(report_of(done))["faults"]
    assert 32_000 <= faults["count"] < 34_000
    assert faults["running"] == pytest.approx(0.25)


def test_errors_output_and_status_stay_the_programs_and_reports_are_appended(embedded):
    (embedded.folder / "report").write_text("earlier")
    done = embedded.habit("awkward", PROFILE_FILE="report")
    assert (done.returncode, done.stdout, "profile" in done.stderr) == (7, "refused 1, sum 4", False)
    text = (embedded.folder / "report").read_text()
    assert text.startswith("earlier\n")
    assert Report(text).functions == {"send": (2, 0), "allreduce": (2, 8)}


@pytest.mark.parametrize("file", ["absent/report", "/dev/full"])
def test_a_file_that_cannot_be_written_loses_no_report(embedded, file):
    done = embedded.habit("awkward", ranks=1, PROFILE_FILE=file)
    assert done.returncode == 7
    assert f"{file}: No " in done.stderr
    assert Report(done.stdout).job["ranks"] == 1


def test_a_missing_finalize_is_named(embedded):
    assert "MPI_Finalize" in embedded.habit("unfinished", ranks=1).stderr


@both_kinds
def test_a_process_without_mpi_is_left_alone(mpi):
    script = "echo own; grep -c libmpi /proc/$$/maps; exit 5"
    variables = {"LD_PRELOAD": mpi.library, "LD_BIND_NOW": "1", "SEATRIAL_PROFILE_EVENTS": "cycles"}
    done = subprocess.run(["sh", "-c", script], env=MPI_SETTINGS | variables, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (5, "own\n0\n", "")


@both_kinds
def test_with_another_mpi_the_program_runs_unprofiled(mpi, mpich, embedded):
    other, kind = (embedded, "Open MPI") if mpi is mpich else (mpich, "MPICH")
    done = mpi.habit("awkward", ranks=1, preload=[other.library])
    assert (done.returncode, done.stdout) == (7, "refused 1, sum 1")
    assert kind in done.stderr


def test_an_mpi_that_comes_with_a_plugin_is_found(openmpi):
    plugin = openmpi.compile("habits.c", "-shared", "-fPIC", name="plugin.so")
    script = f"from ctypes import *; CDLL('{plugin}').main(2, (c_char_p * 3)(b'plugin', b'sum'))"
    assert report_of(openmpi.launch(1, sys.executable, "-S", "-c", script)).functions == {"allreduce": (1, 512)}


def test_beside_a_tuning_it_must_come_first(embedded, release):
    tuned = shutil.copy(release.program("tuned.so"), embedded.folder)
    rules = "layout=1x2 allreduce=1-9999"
    done = embedded.habit("sum", preload=[embedded.library, tuned], TUNING=rules)
    assert "took over 1 calls" in done.stderr
    assert report_of(done).functions == {"allreduce": (2, 1024)}
    assert not report_of(done).warnings
    late = embedded.habit("sum", preload=[tuned, embedded.library], TUNING=rules)
    assert "first in LD_PRELOAD" in report_of(late).warnings
