import pytest

from seatrial.util.errors import UsageError

XEON = """\
Architecture:        x86_64
CPU(s):              16
On-line CPU(s) list: 0-15
Vendor ID:           GenuineIntel
  Model name:        Intel(R) Xeon(R) Gold 5122 CPU @ 3.60GHz
    CPU family:      6
    Model:           85
    Thread(s) per core: 2
    Core(s) per socket: 4
    Socket(s):       2
    CPU(s) scaling MHz: 31%
    CPU max MHz:     3700.0000
"""


def counts(cpus, threads, per_socket, sockets, more="", architecture="x86_64"):
    return (
        f"Architecture: {architecture}\nCPU(s): {cpus}\nThread(s) per core: {threads}\n"
        f"Core(s) per socket: {per_socket}\nSocket(s): {sockets}\n{more}\n"
    )


def shape(node):
    return node.sockets, node.cores, node.threads_per_core


@pytest.mark.parametrize(
    "content",
    [
        XEON.encode("utf-8-sig"),
        XEON.encode("utf-16"),
        XEON.replace("\n", "\r\n"),
        XEON.replace(" ", "\N{NO-BREAK SPACE}"),
        f"$ lscpu\n\n{XEON}$ ",
    ],
)
def test_how_it_was_saved_changes_nothing(probe_text, content):
    node = probe_text(content)
    assert node == probe_text(XEON)
    assert (shape(node), node.clock_ghz, node.flops_per_cycle) == ((2, 8, 2), 3.6, 32)


@pytest.mark.parametrize(
    ("lines", "is_guess"),
    [
        ("L1d cache: 32K\nL1i cache: 64K\nL2 cache: 1024K\nL3 cache: 16896K", True),
        ("L1d cache: 256 KiB\nL1i cache: 512 KiB\nL2 cache: 8 MiB\nL3 cache: 33 MiB", True),
        ("L1d cache: 256 KiB (8 instances)\nL2 cache: 8 MiB (8 instances)\nL3 cache: 33 MiB (2 instances)", False),
        (
            "Caches (sum of all):\n L1d: 256 KiB (8 instances)\n L2: 8 MiB (8 instances)\n L3: 33 MiB (2 instances)",
            False,
        ),
    ],
)
def test_each_style_of_cache_line(probe_text, lines, is_guess):
    node = probe_text(XEON + lines)
    assert [(cache.kib, cache.instances) for cache in node.caches] == [(32, 8), (1024, 8), (16896, 2)]
    assert ("caches" in node.guessed) == is_guess


def test_old_style_counts_each_of_an_epycs_caches(probe_text):
    node = probe_text(counts(128, 1, 64, 2, "Vendor ID: AuthenticAMD\nCPU family: 23\nModel: 49\nL3 cache: 16384K"))
    assert (node.last_level_cache.kib, node.last_level_cache.instances) == (16384, 32)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(counts(16, 1, 2, 2, "On-line CPU(s) list: 0,4,8,12", "ppc64le"), (2, 4, 1), id="SMT off"),
        pytest.param(counts(8, 1, 4, 2, "On-line CPU(s) mask: 0x3f"), (2, 6, 1), id="cores off-line"),
        pytest.param(counts(20, 2, 14, 1), (1, 14, 2), id="hybrid"),
        pytest.param(counts(20, 1, 14, 1), (1, 14, 2), id="hybrid, old lscpu"),
        pytest.param(
            "CPU(s): 48\nThread(s) per core: 1\nCore(s) per cluster: 12\nSocket(s): -\nCluster(s): 4",
            (1, 48, 1),
            id="clusters",
        ),
        pytest.param(
            "CPU(s): 6\n" + "".join(f"Thread(s) per core: 1\nCore(s) per socket: {n}\nSocket(s): 1\n" for n in (4, 2)),
            (1, 6, 1),
            id="two kinds of core",
        ),
        pytest.param(
            "CPU(s): 8\nThread(s) per core: 1\nCore(s) per socket: 2\nSocket(s) per book: 2\nBook(s): 2",
            (4, 8, 1),
            id="books",
        ),
    ],
)
def test_counts(probe_text, text, expected):
    assert shape(probe_text(text)) == expected


@pytest.mark.parametrize(
    ("architecture", "first", "second", "core", "socket"),
    [
        ("x86_64", "0-1,4-5", "2-3,6-7", {0, 4}, {0, 1, 4, 5}),
        ("x86_64", "0-6:2", "1-7:2", {0, 4}, {0, 2, 4, 6}),
        ("ppc64le", "0-3", "4-7", {0, 1}, {0, 1, 2, 3}),
    ],
)
def test_numbering_follows_numa_lists_and_is_a_guess(probe_text, architecture, first, second, core, socket):
    lists = f"NUMA node0 CPU(s): {first}\nNUMA node8 CPU(s): {second}\nNUMA node9 CPU(s):"
    node = probe_text(counts(8, 2, 2, 2, lists, architecture))
    assert (node.numa_domains, node.topology[0].cpus) == (2, core)
    assert {cpu for part in node.topology if part.socket == 0 for cpu in part.cpus} == socket
    assert "cpu_map" in node.guessed


def test_appended_table_gives_the_exact_numbering(probe_text):
    table = "# CPU,Core,Socket,Node\n0,0,0,0\n1,0,0,0\n2,0,1,0\n3,0,1,0"
    node = probe_text(counts(4, 2, 1, 2, f"NUMA node0 CPU(s): 0-3\n\n{table}"))
    assert (node.cpu_map.cores, node.cpu_map.sockets, node.guessed) == (("0-1", "2-3"), ("0-1", "2-3"), ())


@pytest.mark.parametrize("line", ["CPU max MHz: 3000,0000", "CPU MHz: 3000.412", "BogoMIPS: 5999.1\nCPU max MHz: 4400"])
def test_clock_without_a_name_is_a_guess(probe_text, line):
    node = probe_text(counts(2, 1, 2, 1, line))
    assert (node.clock_ghz, node.guessed) == (3, ("clock_ghz",))


def test_guest_has_a_guessed_clock_and_no_bandwidth(probe_text):
    host = XEON.replace("5122", "6144")
    guest = probe_text(host + "Hypervisor vendor: KVM")
    assert probe_text(host).memory_bandwidth_gbs == 255.9
    assert (guest.memory_bandwidth_gbs, "clock_ghz" in guest.guessed) == (None, True)


def test_bios_name_stands_in(probe_text):
    assert probe_text(counts(1, 1, 1, 1, "Model name: -\nBIOS Model name: Big  Chip")).model == "Big Chip"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (XEON[: XEON.index("    Socket")], "Socket"),
        (XEON + XEON, "lscpu"),
        (counts("many", 1, 1, 1), r"'CPU\(s\):'"),
        (counts(2, 1, 2, 1, "On-line CPU(s) list: 1-0"), "'1-0'"),
        (counts(3, 2, 4, 1), r"3 \D+ 4 \D+ 2 "),
        (counts(64, 64, 1, 1), "threads_per_core"),
    ],
)
def test_bad_text_is_refused(probe_text, text, named):
    with pytest.raises(UsageError, match=f"saved: .*{named}"):
        probe_text(text)
