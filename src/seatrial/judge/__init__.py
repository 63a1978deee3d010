"""Judging a stored run against its system's baseline and history."""

from seatrial.judge.decision import Decision
from seatrial.judge.judgement import judge
from seatrial.judge.outcome import Alarm, Change, Group, Milestone, Upgrade

__all__ = ["Alarm", "Change", "Decision", "Group", "Milestone", "Upgrade", "judge"]
