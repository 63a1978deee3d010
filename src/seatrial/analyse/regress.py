"""Moved. This file goes once nothing imports it."""

from seatrial.analyse.regression.regress import regression

__all__ = ["regression"]
