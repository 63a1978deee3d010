"""Moving to plan.modifiers.tuning."""

from seatrial.plan.modifiers.tuning import LIBRARY, RULES_VARIABLE, library_rules, tuning_file

__all__ = ["LIBRARY", "RULES_VARIABLE", "library_rules", "tuning_file"]
