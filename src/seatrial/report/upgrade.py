"""Moved. This file goes once nothing imports it."""

from seatrial.report.history import with_history as with_upgrade

__all__ = ["with_upgrade"]
