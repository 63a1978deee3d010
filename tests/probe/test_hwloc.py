import shutil
import subprocess

import pytest

from seatrial.system.probe.hardware import mask_to_cpus
from seatrial.util.errors import UsageError

needs_lstopo = pytest.mark.skipif(not shutil.which("lstopo-no-graphics"), reason="hwloc's lstopo is not installed")
GIB = 2**30
SERVER = f"pack:2 numa:2(memory={16 * GIB}) l3:2(size={8 * 2**20}) core:3 pu:2"


def lstopo(description, *options):
    return subprocess.check_output(["lstopo-no-graphics", "--input", description, *options, "--of", "xml"], text=True)


def part(kind, cpuset, inside="", more=""):
    return f'<object type="{kind}" cpuset="{cpuset}" {more}>{inside}</object>'


def machine(inside, more="", version='version="3.0"'):
    cores = "".join(part("Core", mask, part("PU", mask)) for mask in ("0x1", "0x2"))
    return f"<topology {version}>{part('Machine', '0x3', inside.format(cores=cores), more)}</topology>"


@needs_lstopo
@pytest.mark.parametrize("options", [(), ("--export-xml-flags", "1")], ids=["format 2", "format 1"])
def test_synthetic_server(probe_text, options):
    node = probe_text(lstopo(SERVER, *options))
    assert (node.sockets, node.cores, node.threads_per_core, node.numa_domains, node.memory_gib) == (2, 24, 2, 4, 64)
    assert (node.last_level_cache.kib, node.last_level_cache.instances) == (8192, 8)
    assert (node.cpu_map.cores[:2], node.cpu_map.sockets) == (("0-1", "2-3"), ("0-23", "24-47"))


@needs_lstopo
def test_default_numbering_needs_no_map(probe_text):
    node = probe_text(lstopo("pack:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)"))
    assert (node.cores, node.threads_per_core, node.cpu_map) == (4, 2, None)


@needs_lstopo
def test_lopsided_restriction(probe_text):
    node = probe_text(lstopo("pack:2 core:2 pu:2", "--restrict", "0x17"))
    assert (node.cpu_map.cores, node.cpu_map.sockets) == (("0-1", "2", "4"), ("0-2", "4"))


def test_old_names_and_memory_on_the_machine(probe_text):
    caches = part(
        "Cache",
        "0x3",
        part("Cache", "0x3", "{cores}", 'depth="1" cache_size="9216" cache_type="2"'),
        'depth="2" cache_size="4096" cache_type="0"',
    )
    node = probe_text(machine(part("Socket", "0x3", caches), f'local_memory="{2 * GIB}"', version=""))
    assert (node.cores, node.memory_gib, [(cache.level, cache.kib) for cache in node.caches]) == (2, 2, [(2, 4)])


def test_memory_without_cores_of_its_own_is_no_domain(probe_text):
    kinds = [("0x3", ""), ("0x3", 'subtype="HBM"'), ("0x0", ""), ("0x3", 'subtype="GPUMemory"')]
    domains = "".join(
        part("NUMANode", mask, more=f'os_index="{index}" local_memory="{GIB << index}" {subtype}')
        for index, (mask, subtype) in enumerate(kinds)
    )
    node = probe_text(machine(domains + "{cores}"))
    assert (node.numa_domains, node.memory_gib) == (1, 3)


def test_disallowed_cpus_are_left_out(probe_text):
    assert probe_text(machine("{cores}", 'allowed_cpuset="0x2"')).cpus == {1}


def test_threads_without_core_objects_are_cores(probe_text):
    assert probe_text(machine(part("PU", "0x1") + part("PU", "0x2"))).cores == 2


@pytest.mark.parametrize(("named_cores", "gbs"), [(2, 204.8), (64, None)])
def test_bandwidth_only_for_all_the_cores_in_the_name(probe_text, named_cores, gbs):
    name = f'<info name="CPUModel" value="AMD EPYC 7763 {named_cores}-Core Processor"/>'
    assert probe_text(machine(part("Package", "0x3", name + "{cores}"))).memory_bandwidth_gbs == gbs


def test_masks_may_leave_words_empty():
    assert mask_to_cpus("0x00000002,,0x80000001") == {0, 31, 65}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (machine("{cores}")[:-20], "XML"),
        (machine(""), "PU"),
        (machine(part("Machine", "0x3", "{cores}")), " 2 "),
        (machine(part("PU", "one")), "'one'"),
    ],
)
def test_bad_xml_is_refused(probe_text, text, named):
    with pytest.raises(UsageError, match=f"saved: .*{named}"):
        probe_text(text)
