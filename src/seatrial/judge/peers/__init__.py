"""The verdict on each node and link, from a run of experiments on every node."""

from seatrial.judge.peers.judgement import judge_nodes, judge_records
from seatrial.judge.peers.outcome import Acceptance, Gap, Reading, Suspect

__all__ = ["Acceptance", "Gap", "Reading", "Suspect", "judge_nodes", "judge_records"]
