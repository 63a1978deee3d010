"""The ways to show a judged run. None of them decides anything."""
