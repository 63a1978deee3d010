"""Made-up runs of the collective and noise experiments, with the checks' own descriptions."""

from folders import REPOSITORY
from report.builder import Builder
from seatrial.plan.catalog import load_catalog
from seatrial.project import Project
from seatrial.system.suite import Variant

CATALOG = load_catalog(Project(REPOSITORY))
SIZES = (8, 256, 1024, 2048, 16384, 2**20)
LAYOUT = {"nodes": 4, "ppn": 8, "binding": "compact"}


class Runs(Builder):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        names = ("barrier", "collectives", "allreduce", "noise")
        self.descriptions |= {name: CATALOG[name].experiment.description for name in names}

    def amend_plan(self, **changes):
        self.points[-1] = self.points[-1].model_copy(update=changes)

    def allreduce(self, speedups=None, switched=None, gains=None, left_out=0, **axes):
        """By size: Rabenseifner's `speedups` (else 0.5) for Allreduce, and the `gains` of MPI_Allreduce itself."""
        values = {"left_out": [left_out] * self.repeats}
        for size in SIZES:
            time = 5 + size / 1000
            values |= {
                ("allreduce", size, None): time / (gains or {}).get(size, 1),
                ("allreduce_rabenseifner", size, None): time / (speedups or {}).get(size, 0.5),
                ("reduce", size, None): time,
                ("reduce_rabenseifner", size, None): 2 * time,
            }
            if switched is not None:
                values["allreduce_switched", size, None] = [int(size in switched)] * self.repeats
                values["reduce_switched", size, None] = [0] * self.repeats
        self.add("allreduce", values, **LAYOUT | axes)
        if axes.get("variant") == "tuned":
            self.amend_plan(variant=Variant(preload=["seatrial-tuned.so"]))
        return self

    def barrier(self, median=10, mean=None, timed=10000, **axes):
        values = {"median": median, "best": median / 2, "mean": mean or median, "worst": 500 * median}
        self.add("barrier", values | {"barriers": [timed] * self.repeats}, **LAYOUT | axes)
        self.amend_plan(settings={"barriers": 10000})
        return self

    def noise_run(self, lost=1.0, slowdown=None, ranks=None, hosts=None, **axes):
        values = {"lost": lost, "longest": 900, "step_lost": 2 * lost, "step_best": 2000}
        values |= {("slowdown", None, length): value for length, value in (slowdown or {}).items()}
        values |= {("histogram", None, edge): [count] * self.repeats for edge, count in ((20, 99), (21, 0), (200, 1))}
        values |= {("step_time", None, step): 2000 + step for step in range(3)}
        for rank, loss in (ranks or {}).items():
            values |= {("rank_lost", None, rank): loss, ("rank_stretch", None, rank): 300}
            values |= {("rank_best", None, rank): 20, ("rank_worst", None, rank): 320}
        record = self.add("noise", values, **LAYOUT | axes)
        own = [
            record.rows[0].model_copy(update={"metric": "host_lost", "host": host, "value": loss, "repeat": repeat})
            for host, losses in (hosts or {}).items()
            for repeat, loss in enumerate(losses)
        ]
        self.records[-1] = record.model_copy(update={"rows": (*record.rows, *own)})
        return self
