"""When noise matters to a program."""

HARMFUL_PCT = 5
