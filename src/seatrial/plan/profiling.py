"""Moving to plan.modifiers.profiling."""

LIBRARY = "seatrial-profile.so"
FILE_VARIABLE = "SEATRIAL_PROFILE_FILE"
