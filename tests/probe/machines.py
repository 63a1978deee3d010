"""Made-up nodes with the shapes of real ones, and their descriptions as each tool writes them."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from seatrial.util.cpusets import format_cpus


@dataclass(frozen=True)
class Machine:
    sockets: int
    cores: int
    threads: int
    numa_domains: int
    caches: int
    numbering: Literal["usual", "threads adjacent", "sockets alternate"] = "usual"

    def cpus_of(self, core):
        per_socket = self.cores // self.sockets
        if self.numbering == "threads adjacent":
            return range(core * self.threads, (core + 1) * self.threads)
        first = core % per_socket * self.sockets + core // per_socket if self.numbering != "usual" else core
        return range(first, self.cores * self.threads, self.cores)

    def parts(self, count):
        """The CPUs of each of so many equal parts."""
        blocks = groupby(range(self.cores), lambda core: core * count // self.cores)
        return [frozenset(cpu for core in cores for cpu in self.cpus_of(core)) for _, cores in blocks]

    def masks(self, count):
        return [hex(sum(1 << cpu for cpu in cpus)) for cpus in self.parts(count)]

    def lscpu(self):
        rows = (
            (cpu, core, *(core * count // self.cores for count in (self.sockets, self.numa_domains, self.caches)))
            for core in range(self.cores)
            for cpu in self.cpus_of(core)
        )
        domains = enumerate(self.parts(self.numa_domains))
        numa = "".join(f"NUMA node{index} CPU(s): {format_cpus(cpus)}\n" for index, cpus in domains)
        return (
            f"Architecture: x86_64\nCPU(s): {self.cores * self.threads}\nThread(s) per core: {self.threads}\n"
            f"Core(s) per socket: {self.cores // self.sockets}\nSocket(s): {self.sockets}\n"
            f"L3 cache: {16 * self.caches} MiB ({self.caches} instances)\n{numa}# CPU,Core,Socket,Node,,L3\n"
        ) + "".join("{},{},{},{},,{}\n".format(*row) for row in sorted(rows))

    def hwloc(self):
        def objects(kind, count, more=""):
            return "".join(f'<object type="{kind}" cpuset="{mask}" {more}/>' for mask in self.masks(count))

        def unit(cpu):
            return f'<object type="PU" cpuset="{hex(1 << cpu)}"/>'

        cores = "".join(
            f'<object type="Core" cpuset="{mask}">{"".join(map(unit, self.cpus_of(core)))}</object>'
            for core, mask in enumerate(self.masks(self.cores))
        )
        inside = objects("Package", self.sockets) + objects("NUMANode", self.numa_domains, f'local_memory="{2**34}"')
        inside += objects("L3Cache", self.caches, f'depth="3" cache_size="{2**24}" cache_type="0"') + cores
        return (
            f'<topology version="2.0"><object type="Machine" cpuset="{self.masks(1)[0]}">{inside}</object></topology>'
        )

    def reframe_processor(self):
        topology = {"cores": self.cores, "sockets": self.sockets, "numa_nodes": self.numa_domains}
        cache = {"type": "L3", "size": 2**24, "cpusets": self.masks(self.caches)}
        return {"topology": {key: self.masks(count) for key, count in topology.items()} | {"caches": [cache]}}

    def reframe(self):
        partition = {"name": "p", "scheduler": "local", "launcher": "local", "environs": []}
        system = {"name": "s", "hostnames": [], "partitions": [partition | {"processor": self.reframe_processor()}]}
        return f"site_configuration = {{'systems': [{system}]}}"


MACHINES = {
    "chiplets": Machine(2, 128, 2, 8, 16),
    "alternating sockets": Machine(2, 48, 2, 2, 2, "sockets alternate"),
    "four adjacent threads": Machine(2, 44, 4, 2, 22, "threads adjacent"),
    "four sockets": Machine(4, 72, 1, 8, 4, "sockets alternate"),
    "one socket": Machine(1, 48, 1, 4, 4),
}
