"""The sweep through other tools. Each function takes an empty folder, and returns the CPU seconds."""

import csv
import json
import os
import re
import sys
from pathlib import Path

import yaml

from launches.sweep import PROGRAM, REPEATS, Sweep, call

_RAMBLE_APPLICATION = f"""
from ramble.appkit import *

class Trivial(ExecutableApplication):
    name = "trivial"
    executable("launch", "{PROGRAM} value {{size}}", use_mpi=True)
    workload("sweep", executable="launch")
    figure_of_merit("value", fom_regex=r"value (?P<value>\\S+)", group_name="value", units="s")
"""
_REFRAME_CHECK = """
import reframe as rfm
import reframe.utility.sanity as sn

@rfm.simple_test
class Trivial(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]
    size = parameter(range(1, {points} + 1))

    @run_before("run")
    def launch(self):
        self.executable = f"{command} value {{self.size}}"
        self.postrun_cmds = [self.executable] * ({repeats} - 1)
        values = sn.extractall(r"^value (\\S+)", self.stdout, 1, float)
        self.sanity_patterns = sn.assert_eq(sn.count(values), {repeats})
        self.perf_variables = {{f"value{{n}}": sn.make_performance_function(values[n], "s") for n in range({repeats})}}
"""


def bare(sweep: Sweep, folder: Path) -> float:
    """The launches alone, which no tool can undercut."""
    loops = f"for size in {{1..{sweep.points}}}; do for repeat in {{1..{REPEATS}}}; do"
    launch = f"{sweep.launcher} {PROGRAM} value $size"
    done = call(folder, "bash", "-c", f"{loops} printf '%s ' $size; {launch}; done; done")
    sweep.check("the shell", re.findall(r"^(\d+) value (\d+)$", done.output, re.MULTILINE))
    return done.cpu


def jube(program: Path, sweep: Sweep, folder: Path, *, packed: bool = False) -> float:
    """With its own `iterations`; or `packed`, with a point's launches spelt out in one step, which costs far less."""
    columns = [f"value{repeat}" for repeat in range(REPEATS if packed else 1)]
    launches = "; ".join(f"printf '{column} '; {sweep.launcher} {PROGRAM} value $size" for column in columns)
    patterns = [{"name": column, "type": "float", "_": f"^{column} value $jube_pat_fp"} for column in columns]
    sizes = {"name": "size", "type": "int", "_": ",".join(map(str, sweep.sizes))}
    benchmark = {
        "name": "trivial",
        "outpath": "runs",
        "parameterset": {"name": "points", "parameter": sizes},
        "patternset": {"name": "values", "pattern": patterns},
        "step": {"name": "launch", "use": "points", "do": launches, "iterations": 1 if packed else REPEATS},
        "analyser": {"name": "read", "use": "values", "reduce": False, "analyse": {"step": "launch", "file": "stdout"}},
        "result": {"use": "read", "table": {"name": "all", "style": "csv", "column": ["size", *columns]}},
    }
    (folder / "sweep.yaml").write_text(yaml.safe_dump(benchmark, sort_keys=False))
    command = [sys.executable, program, "run", "sweep.yaml", "--hide-animation", "--result"]
    done = call(folder, *command, variables=_importing(program.parents[1]))
    rows = csv.DictReader(next(folder.glob("runs/*/result/all.dat")).read_text().splitlines())
    sweep.check("JUBE", ((row["size"], row[column]) for row in rows for column in columns))
    return done.cpu


def _importing(checkout: Path) -> dict[str, str]:
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(checkout), os.environ.get("PYTHONPATH")]))}


def ramble(program: Path, sweep: Sweep, folder: Path) -> float:
    """With its own `n_repeats`."""
    experiment = {"n_repeats": REPEATS, "variables": {"size": list(sweep.sizes)}}
    layout = {"n_ranks": 1, "processes_per_node": 1}
    workspace = {
        "repos": [str(folder / "repo")],
        "variables": {"mpi_command": sweep.launcher, "batch_submit": "{execute_experiment}", **layout},
        "applications": {"trivial": {"workloads": {"sweep": {"experiments": {"size{size}": experiment}}}}},
    }
    texts = {
        "repo/repo.yaml": yaml.safe_dump({"repo": {"namespace": "bench", "subdirectory": "applications"}}),
        "repo/applications/trivial/application.py": _RAMBLE_APPLICATION,
        "workspace/configs/ramble.yaml": yaml.safe_dump({"ramble": workspace}),
        "workspace/configs/execute_experiment.tpl": '#!/bin/bash\ncd "{experiment_run_dir}"\n{command}\n',
    }
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    steps = ("workspace setup", "on", "workspace analyze --formats json")
    command = [program, "--disable-progress-bar", "--workspace-dir", "workspace"]
    seconds = sum(call(folder, *command, *step.split(), variables={"HOME": str(folder)}).cpu for step in steps)
    found = json.loads((folder / "workspace" / "results.latest.json").read_text())["experiments"]
    # The others sum up a point's repeats.
    launches = [each for each in found if not each["N_REPEATS"]]
    sizes = (each["experiment_name"].removeprefix("size").partition(".")[0] for each in launches)
    sweep.check("Ramble", zip(sizes, (each["CONTEXTS"][0]["foms"][0]["value"] for each in launches), strict=True))
    return seconds


def plain_reframe(sweep: Sweep, folder: Path) -> float:
    """A point is one test case, with none of seatrial's code."""
    command = f"{sweep.launcher} {PROGRAM}"
    (folder / "check.py").write_text(_REFRAME_CHECK.format(points=sweep.points, repeats=REPEATS, command=command))
    options = ["-c", "check.py", "--run", "--exec-policy", "serial", "--report-file", "report.json"]
    done = call(folder, Path(sys.executable).with_name("reframe"), *options, variables={"HOME": str(folder)})
    cases = json.loads((folder / "report.json").read_text())["runs"][0]["testcases"]
    sweep.check("ReFrame", ((case["size"], found[0]) for case in cases for found in case["perfvalues"].values()))
    return done.cpu
