"""What programs see of a seatrial: its options, columns and names. At a release, renew the record with

.venv/bin/python tests/released_interface.py > tests/released/interface.json
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent
PUBLISHED = TESTS.parent / "examples" / "published"
NAMES = """
import inspect, json
import seatrial.advice, seatrial.check
from seatrial.analyse import tables
found = {"seatrial.check": sorted(seatrial.check.__all__)}
for name in found["seatrial.check"]:
    if fields := getattr(getattr(seatrial.check, name), "model_fields", None):
        found[name] = sorted(set(fields) - {"profiled", "ruling"})  # the manual shows neither
functions = {name: getattr(tables, name) for name in tables.__all__} | {"rank_machines": seatrial.advice.rank_machines}
for name, each in functions.items():
    if inspect.isfunction(each):
        found[f"{name}()"] = list(inspect.signature(each).parameters)
print(json.dumps(found))
"""
TABLES = {
    "plan": ["--system", "example-cray-ex", "--suite", "node"],
    "export": [],
    "parse": [TESTS / "parsers" / "standard" / "stream-c.txt"],
    "regress": [],
    "analyse scaling": [PUBLISHED / "overflow-strong.csv"],
    "analyse ppn-gap": [PUBLISHED / "lbm-ppn.csv"],
    "analyse compare": [PUBLISHED / "binding.csv", "--by", "binding", "--baseline", "compact"],
    "analyse crossovers": [PUBLISHED / "contention.csv"],
    "analyse anomalies": [PUBLISHED / "overflow-strong.csv"],
}


def interface():
    """Lists of names, by where they appear."""

    def output(program, *arguments):
        command = [Path(sys.executable).with_name(program), *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.stdout, (command, done.stderr)
        return done.stdout

    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(TESTS / "released" / "project", folder, dirs_exist_ok=True)
        shutil.copytree(TESTS / "store" / "format-1", Path(folder, "results"))
        found = json.loads(output("python", "-c", NAMES))
        for command in re.findall(r"(?m)^    ([a-z]+)\b", output("seatrial", "--help")):
            usage = output("seatrial", command, "--help").partition("\n\n")[0]
            found[f"{command} --help"] = sorted(set(re.findall(r"--[a-z-]+", usage)))
        for command, arguments in TABLES.items():
            found[command] = output("seatrial", *command.split(), *arguments).splitlines()[0].split(",")
    return found


if __name__ == "__main__":
    print("{\n" + ",\n".join(f"{json.dumps(key)}: {json.dumps(names)}" for key, names in interface().items()) + "\n}")
