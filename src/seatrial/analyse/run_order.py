"""Moved. This file goes once nothing imports it."""

from seatrial.analyse.regression.run_order import ordered_runs, with_run_names

__all__ = ["ordered_runs", "with_run_names"]
