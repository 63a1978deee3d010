"""The judgement on each node and link, from a run of experiments on every node."""

from seatrial.judge.peers.inquiry import judge_nodes
from seatrial.judge.peers.nodes import JudgedNodes, NodeJudgement, Reading

__all__ = ["JudgedNodes", "NodeJudgement", "Reading", "judge_nodes"]
