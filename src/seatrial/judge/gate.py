"""Moved. This file goes once nothing imports it."""

from seatrial.judge.output.files import JUNIT, VERDICT, announce, withdraw_go
from seatrial.judge.output.terminal import explanation as told

__all__ = ["JUNIT", "VERDICT", "announce", "told", "withdraw_go"]
