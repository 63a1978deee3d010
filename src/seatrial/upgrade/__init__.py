"""Judging a stored run against its system's baseline and history."""

from seatrial.upgrade.decision import Decision
from seatrial.upgrade.judgement import judge
from seatrial.upgrade.outcome import Alarm, Change, Group, Milestone, Upgrade

__all__ = ["Alarm", "Change", "Decision", "Group", "Milestone", "Upgrade", "judge"]
