"""Judging a run. References, history and peers each give judgements, and one function weighs them into the decision."""

from seatrial.judge.judgement import Judgement
from seatrial.judge.run import JudgedRun, judge
from seatrial.results.verdicts import Decision

Upgrade = JudgedRun
__all__ = ["Decision", "JudgedRun", "Judgement", "Upgrade", "judge"]
