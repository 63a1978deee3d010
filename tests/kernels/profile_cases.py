"""Calls for programs/profile/traffic.c, and the traffic that they make. Ranks 0 and 1 share a host, as do 2 and 3."""

import re
from collections import Counter
from dataclasses import dataclass, field

RANKS = 4
RIGHT = [(rank, (rank + 1) % RANKS) for rank in range(RANKS)]
SHUFFLED = [(0, 2), (2, 1), (1, 3), (3, 0)]
RISING = [8, 16, 24, 32]
# Each rank's view of a communicator: its ranks and nodes.
SHAPES = {"world": (4, 2), "inter": (4, 2), "pair": (2, 1), "across": (2, 2), "self": (1, 1)}
WAIT = "MPI_Wait(&request, IGNORE);"
START = f"MPI_Start(&request); {WAIT}"
FREE = "MPI_Request_free(&request);"

# Function, arguments, and the size on each rank.
COLLECTIVES = [
    ("Barrier", "world", 0),
    ("Barrier", "self", 0),
    ("Bcast", "out, 1, gapped, 1, world", 48),
    ("Bcast", "out, 0, D, 1, pair", 0),
    ("Bcast", "out, 2, D, inter_root, inter", [16, 16, 0, 0]),
    ("Reduce", "AT_1(MPI_IN_PLACE, out), in, 5, D, MPI_SUM, 1, world", 40),
    ("Reduce", "out, in, 2, D, MPI_SUM, inter_root, inter", [16, 16, 0, 0]),
    ("Allreduce", "MPI_IN_PLACE, in, 128, D, MPI_SUM, across", 1024),
    ("Allreduce", "out, in, 127, D, MPI_SUM, pair", 1016),
    ("Scan", "out, in, 2, D, MPI_SUM, world", 16),
    ("Exscan", "out, in, 3, D, MPI_SUM, world", 24),
    ("Reduce_scatter_block", "out, in, 4, D, MPI_SUM, world", 32),
    ("Reduce_scatter", "out, in, counts, D, MPI_SUM, world", RISING),
    ("Gather", "AT_1(MPI_IN_PLACE, out), AT_1(0, 5), AT_1(NO_TYPE, D), in, AT_1(5, 0), D, 1, world", 40),
    ("Gather", "out, 2, D, in, 2, D, inter_root, inter", [16, 0, 0, 0]),
    ("Gatherv", "AT_1(MPI_IN_PLACE, out), AT_1(0, rank + 1), D, in, AT_1(counts, NULL), places, D, 1, world", RISING),
    ("Scatter", "out, AT_1(6, 0), D, AT_1(MPI_IN_PLACE, in), AT_1(0, 6), AT_1(NO_TYPE, D), 1, world", 48),
    ("Scatter", "out, 2, D, in, 2, D, inter_root, inter", [16, 0, 0, 0]),
    ("Scatterv", "out, AT_1(counts, NULL), places, D, AT_1(MPI_IN_PLACE, in), AT_1(0, rank + 1), D, 1, world", RISING),
    ("Allgather", "out, 1, gapped, in, 6, D, world", 48),
    ("Allgather", "MPI_IN_PLACE, 0, NO_TYPE, in, 7, D, world", 56),
    ("Allgatherv", "out, rank + 1, D, in, counts, places, D, world", RISING),
    ("Allgatherv", "MPI_IN_PLACE, 0, NO_TYPE, in, counts, places, D, world", RISING),
    ("Alltoall", "out, 9, D, in, 9, D, world", 72),
    ("Alltoall", "MPI_IN_PLACE, 0, NO_TYPE, in, 2, D, across", 16),
    ("Alltoallv", "out, own, places, D, in, counts, places, D, world", RISING),
    ("Alltoallv", "MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, threes, places, D, world", 24),
    ("Alltoallv", "out, threes, places, D, in, threes, places, D, inter", 24),
    ("Alltoallw", "out, counts, offsets, mixed, in, own, offsets, own_types, world", 14),
]
UP, DOWN = [(0, 1), (1, 2), (2, 3)], [(1, 0), (2, 1), (3, 2)]
AROUND = RIGHT + [(to, rank) for rank, to in RIGHT]
# Function, arguments, and by size the pairs of sender and receiver.
NEIGHBOURHOODS = [
    ("Neighbor_allgather", "out, 2, D, in, 2, D, line", {16: UP + DOWN}),
    ("Neighbor_allgatherv", "out, 3, D, in, threes, places, D, ring", {24: AROUND}),
    ("Neighbor_alltoall", "out, 4, D, in, 4, D, skip", {32: [(rank, rank ^ 2) for rank in range(RANKS)]}),
    ("Neighbor_alltoallv", "out, counts, places, D, in, swapped, places, D, line", {8: DOWN, 16: UP}),
    ("Neighbor_alltoallw", "out, counts, addresses, types, in, swapped, addresses, types, line", {8: DOWN, 16: UP}),
]
ONE_SIDED = [
    ("Put", "out, 1, gapped, next, 0, 6, D, window", 48),
    ("Get", "in, 2, D, next, 8, 2, D, window", 16),
    ("Accumulate", "out, 3, D, next, 16, 3, D, MPI_SUM, window", 24),
    ("Get_accumulate", "out, 0, D, in, 4, D, next, 24, 4, D, MPI_NO_OP, window", 32),
]
LACK_LARGE_COUNTS = re.compile("barrier|fetch|compare", re.IGNORECASE)


def bin_of(size):
    return 1 << size.bit_length() - 1 if size else 0


def path_of(sender, receiver):
    return "self" if sender == receiver else "on_node" if sender // 2 == receiver // 2 else "off_node"


@dataclass
class Traffic:
    """The program's text, and what its profile must say."""

    has_mpi_4: bool
    suffix: str = ""
    lines: list = field(default_factory=list)
    calls: Counter = field(default_factory=Counter)
    bytes: Counter = field(default_factory=Counter)
    messages: list = field(default_factory=list)
    collectives: list = field(default_factory=list)

    def run(self, code):
        """Every rank makes every call in the code, once."""
        self.lines.append(code)
        for name in re.findall(r"MPI_([A-Z][a-z_]+?)(?:_c)?\(", code):
            self.calls[name.lower()] += RANKS

    def call(self, name, arguments):
        return f"MPI_{name}{'' if LACK_LARGE_COUNTS.search(name) else self.suffix}({arguments});"

    def expect(self, function, pairs_by_size):
        for size, pairs in pairs_by_size.items():
            self.messages += [(function.lower(), *pair, size) for pair in pairs]
            self.bytes[function.lower()] += size * len(pairs)

    def forms(self, name, arguments):
        """Runs each form. Yields its name, and the function that its traffic counts under."""
        self.run(self.call(name, arguments))
        yield name, name
        self.run(self.call(f"I{name.lower()}", f"{arguments}, &request") + WAIT)
        yield f"I{name}", f"I{name}"
        if self.has_mpi_4 and "inter" not in arguments:
            self.run(self.call(f"{name}_init", f"{arguments}, MPI_INFO_NULL, &request") + START + FREE)
            yield f"{name}_init", "start"

    def add_collectives(self):
        for name, arguments, size in COLLECTIVES:
            sizes, comm = size if isinstance(size, list) else [size] * RANKS, arguments.split()[-1]
            blocks = [1] * RANKS if name[-4:] not in ("allv", "allw") else [3, 1, 1, 1] if comm == "inter" else [4] * 4
            for form, function in self.forms(name, arguments):
                self.collectives += [(form.lower(), *SHAPES[comm], each) for each in sizes]
                self.bytes[function.lower()] += sum(each * count for each, count in zip(sizes, blocks, strict=True))
        for name, arguments, pairs_by_size in NEIGHBOURHOODS:
            for _, function in self.forms(name, arguments):
                self.expect(function, pairs_by_size)

    def received(self, code, source="left", comm="world"):
        """The barrier lets a ready send find its receive."""
        receive = self.call("Irecv", f"in, 200, D, {source}, 0, {comm}, &receipt")
        self.run(f"{receive} MPI_Barrier(world); {code} MPI_Wait(&receipt, IGNORE);")
        self.collectives += [("barrier", 4, 2, 0)] * RANKS

    def add_sends(self):
        for count, name in enumerate(["Send", "Bsend", "Rsend", "Ssend"]):
            arguments = f"out, {count}, D, right, 0, world"
            self.received(self.call(name, arguments))
            self.received(self.call(f"I{name.lower()}", f"{arguments}, &request") + WAIT)
            self.run(self.call(f"{name}_init", f"{arguments}, &request"))
            self.received(START)
            self.received(f"MPI_Startall(1, &request); {WAIT} {FREE}")
            for function in (name, f"I{name}", "start", "startall"):
                self.expect(function, {8 * count: RIGHT})
        self.run(self.call("Send", "out, 9, D, MPI_PROC_NULL, 0, world"))
        for comm, to, source, pairs in [
            ("shuffled", "next", "previous", SHUFFLED),
            ("pair", "rank % 2", "rank % 2", [(rank, rank ^ 1) for rank in range(RANKS)]),
            ("self", "0", "0", [(rank, rank) for rank in range(RANKS)]),
            ("inter", *["(rank == 0 ? 2 : rank == 3 ? 0 : MPI_PROC_NULL)"] * 2, [(0, 3), (3, 0)]),
        ]:
            self.run(self.call("Sendrecv", f"out, 1, gapped, {to}, 0, in, 200, D, {source}, 0, {comm}, IGNORE"))
            self.run(self.call("Sendrecv_replace", f"in, 128, D, {to}, 0, {source}, 0, {comm}, IGNORE"))
            self.expect("sendrecv", {48: pairs})
            self.expect("sendrecv_replace", {1024: pairs})

    def add_one_sided(self):
        self.run("MPI_Win_lock_all(0, window);")
        for name, arguments, size in ONE_SIDED:
            self.run(self.call(name, arguments) + "MPI_Win_flush(next, window);")
            self.run(self.call(f"R{name.lower()}", f"{arguments}, &request") + WAIT + "MPI_Win_flush_all(window);")
            self.expect(name, {size: SHUFFLED})
            self.expect(f"R{name}", {size: SHUFFLED})
        self.run("MPI_Fetch_and_op(out, in, D, next, 32, MPI_SUM, window);")
        self.run("MPI_Compare_and_swap(out, out + 1, in + 1, MPI_INT, next, 40, window);")
        self.run(self.call("Put", "out, 1, D, MPI_PROC_NULL, 0, 1, D, window") + "MPI_Win_unlock_all(window);")
        self.expect("fetch_and_op", {8: SHUFFLED})
        self.expect("compare_and_swap", {4: SHUFFLED})

    def add_reused_handles(self):
        for colour, peer, flip in [("rank / 2", "1 - rank % 2", 1), ("rank % 2", "1 - rank / 2", 2)] * 2:
            self.run(f"MPI_Comm_split(world, {colour}, rank, &comm);")
            self.run(f"MPI_Sendrecv_replace(in, 1, D, {peer}, 0, {peer}, 0, comm, IGNORE);")
            # The request outlives its communicator.
            self.run(f"MPI_Send_init(out, 2, D, {peer}, 0, comm, &both[0]);")
            self.run(f"MPI_Recv_init(in, 2, D, {peer}, 0, comm, &both[1]); MPI_Comm_free(&comm);")
            self.run("MPI_Startall(2, both); MPI_Waitall(2, both, MPI_STATUSES_IGNORE);")
            self.run("MPI_Request_free(&both[0]); MPI_Request_free(&both[1]);")
            self.expect("sendrecv_replace", {8: [(rank, rank ^ flip) for rank in range(RANKS)]})
            self.expect("startall", {16: [(rank, rank ^ flip) for rank in range(RANKS)]})

    def add_the_rest(self):
        self.run("MPI_Isend(out, 1, D, right, 0, world, &request); MPI_Probe(left, 0, world, IGNORE);")
        self.run("MPI_Iprobe(left, 0, world, &flag, IGNORE); MPI_Mprobe(left, 0, world, &message, IGNORE);")
        self.run("MPI_Mrecv(in, 1, D, &message, IGNORE); MPI_Waitany(1, &request, &index, IGNORE);")
        self.run("MPI_Test(&request, &flag, IGNORE); MPI_Testany(1, &request, &index, &flag, IGNORE);")
        self.run("MPI_Testsome(1, &request, &flag, &index, MPI_STATUSES_IGNORE);")
        self.expect("isend", {8: RIGHT})
        self.run('MPI_File_open(world, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);')
        self.run("MPI_File_write_at_all(file, 8 * rank, out, 1, D, IGNORE); MPI_File_close(&file);")
        if self.has_mpi_4:
            self.run(f"MPI_Isendrecv(out, 3, D, right, 0, in, 3, D, left, 0, world, &request); {WAIT}")
            self.run(f"MPI_Isendrecv_replace(in, 4, D, right, 0, left, 0, world, &request); {WAIT}")
            self.run("MPI_Psend_init(out, 2, 5, D, right, 0, world, MPI_INFO_NULL, &both[0]);")
            self.run("MPI_Precv_init(in, 2, 5, D, left, 0, world, MPI_INFO_NULL, &both[1]); MPI_Startall(2, both);")
            self.run("MPI_Pready_range(0, 1, both[0]); MPI_Waitall(2, both, MPI_STATUSES_IGNORE);")
            self.run("MPI_Request_free(&both[0]); MPI_Request_free(&both[1]);")
            for function, size in [("isendrecv", 24), ("isendrecv_replace", 32), ("startall", 80)]:
                self.expect(function, {size: RIGHT})


def known_traffic(has_mpi_4):
    traffic = Traffic(has_mpi_4)
    for traffic.suffix, types in [("", "int, int"), ("_c", "MPI_Count, MPI_Aint")][: 1 + has_mpi_4]:
        traffic.lines.append(f"{{ ARRAYS({types})")
        traffic.add_sends()
        traffic.add_collectives()
        traffic.add_one_sided()
        traffic.lines.append("}")
    traffic.add_reused_handles()
    traffic.add_the_rest()
    return traffic
