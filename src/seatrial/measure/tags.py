"""Choosing a suite by ReFrame's --tag. ReFrame filters by tags only after the suite has given it its checks."""

from argparse import ArgumentError, ArgumentParser
from collections.abc import Sequence
from typing import get_args

from seatrial.plan.description import Description
from seatrial.plan.request import suite_parts
from seatrial.project import Project
from seatrial.system.loading import yaml_files
from seatrial.util.errors import UsageError

# ReFrame's flags that may stand in one word with -t, as in -Rt.
_FLAGS = "RrlLvq"


def suite_tag(project: Project, arguments: Sequence[str]) -> str:
    """The tag that names a suite, if any does. A subject, such as `node`, stays a filter."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-t", "--tag", action="append", default=[])
    for flag in _FLAGS:
        parser.add_argument(f"-{flag}", action="store_true")
    try:
        tags = {tag.removeprefix("^").removesuffix("$") for tag in parser.parse_known_args(arguments)[0].tag}
    except ArgumentError:
        return ""
    suites = yaml_files(project.layers("config/suites"))
    subjects = get_args(Description.model_fields["subject"].annotation)
    named = sorted(tag for tag in tags if tag not in subjects and suite_parts(tag, suites)[0] in suites)
    if len(named) > 1:
        raise UsageError(f"the tags name the suites {' and '.join(named)}; run one at a time")
    return "".join(named)
