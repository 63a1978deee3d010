"""Moved. This file goes once nothing imports it."""

from typing import Any

from seatrial.judge.remeasure import ROUNDS, plan_remeasurement

__all__ = ["ROUNDS", "plan_again"]


def plan_again(store: Any, run: Any, judged: Any, selects: Any) -> Any:
    return plan_remeasurement(store, run, judged.suspects, selects)
