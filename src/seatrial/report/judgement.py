"""Moved. This file goes once nothing imports it."""

from seatrial.report.verdict_findings import failure_findings, noise_findings, reference_findings, skip_findings

__all__ = ["failure_findings", "noise_findings", "reference_findings", "skip_findings"]
