"""Plans for machines that exist only on paper."""

from seatrial.plan.catalog import load_catalog
from seatrial.plan.planner import draft_plan
from seatrial.plan.request import Sourced
from seatrial.project import BUNDLE, Project
from seatrial.system.suite import Suite
from seatrial.system.system_file import System

NODE = {
    "sockets": 2,
    "cores": 32,
    "caches": [{"level": 3, "kib": 32768, "instances": 4}],
    "memory_gib": 64,
    "clock_ghz": 2.5,
    "flops_per_cycle": 16,
    "memory_bandwidth_gbs": 400,
}


def paper_system(**changes):
    system = {"version": 1, "name": "paper", "node": NODE, "network": {"nodes": 16}, "scheduler": {"kind": "slurm"}}
    return System.model_validate(system | changes)


def draft_of(*experiments, system=None, **keys):
    suite = Suite.model_validate({"version": 1, "name": "suite", "experiments": experiments} | keys)
    return draft_plan(Sourced(system or paper_system(), suite), load_catalog(Project(BUNDLE)))
