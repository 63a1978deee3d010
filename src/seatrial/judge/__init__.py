"""Judging a run. References, history and peers each give judgements, and one function weighs them into the decision."""

from seatrial.judge.judgement import Judgement
from seatrial.judge.run import JudgedRun, judge

__all__ = ["JudgedRun", "Judgement", "judge"]
