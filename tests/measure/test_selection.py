"""What the command line of a plain `reframe` asks for."""

import pytest

from seatrial.measure.selection import asked_suite
from seatrial.project import BUNDLE, Project


@pytest.mark.parametrize(
    ("line", "suite", "is_unfiltered"),
    [
        ("-C config/reframe.py -c checks -R -t regression -r", "regression", True),
        ("-Rt ^regression$ --tag=pingpong", "regression", False),
        ("--tag regression-small", "regression-small", True),
        ("-t regression -n Stream", "regression", False),
        ("-t regression --exclude=Stream", "regression", False),
        ("-t network -T regression", "", False),
        ("-c checks -R -r", "", True),
        ("-t", "", False),
    ],
)
def test_a_tag_that_names_a_suite_selects_it(line, suite, is_unfiltered):
    assert asked_suite(Project(BUNDLE), line.split()) == (suite, is_unfiltered)
