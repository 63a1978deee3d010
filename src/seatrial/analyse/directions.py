"""Moved. This file goes once nothing imports it."""

from seatrial.analyse.regression.directions import require_directions

__all__ = ["require_directions"]
