"""Moved to seatrial.judge.output.terminal."""

from seatrial.judge.output.terminal import verdict_rows

__all__ = ["verdict_rows"]
