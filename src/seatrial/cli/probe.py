"""`seatrial probe`: draft a system file."""

import argparse

from seatrial.system.probe.draft import Draft, draft_of_files, draft_of_machine, draft_of_partition, slurm_partitions
from seatrial.system.probe.render import as_json, as_yaml
from seatrial.util.errors import UsageError
from seatrial.util.messages import write_output


def run(arguments: argparse.Namespace) -> int:
    draft = _draft(arguments)
    write_output((as_json(draft) if arguments.json else as_yaml(draft)) + "\n")
    return 0


def _draft(arguments: argparse.Namespace) -> Draft:
    slurm_options = [f"--{name}" for name in ("job", "partition", "account") if getattr(arguments, name)]
    if arguments.local and slurm_options:
        raise UsageError(f"--local ignores Slurm, but {slurm_options[0]} needs it; leave one out")
    if arguments.sources:
        if arguments.job:
            raise UsageError("--from reads saved files, but --job probes a compute node; leave one out")
        return draft_of_files(arguments.sources, arguments.partition, arguments.account)
    partitions = [] if arguments.local else slurm_partitions(required=bool(slurm_options))
    if not partitions:
        return draft_of_machine()
    return draft_of_partition(partitions, arguments.partition, arguments.account, job=arguments.job)
