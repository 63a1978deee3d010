"""The applications that files in config/applications declare."""

import reframe as rfm

from seatrial.check import Check
from seatrial.measure.base_check import declared_points


@rfm.simple_test
class DeclaredCheck(Check):
    point = declared_points(__name__)
