"""The columns of the results table, for code that must start without pandas."""

KEY_COLUMNS = (
    *("system", "benchmark", "metric", "case", "size", "scaling", "variant", "toolchain", "binding"),
    *("nodes", "ppn", "ranks", "threads", "bytes", "x", "host", "peer"),
)
# The key columns that tell the series of one point apart.
WITHIN_JOB = ("metric", "bytes", "x", "host", "peer")
COLUMNS = (*KEY_COLUMNS, "value", "unit", "better", "status", "reason", "flags", "run", "suite", "time", "repeat")
# A row with one of these flags says little about the machine.
DOUBTFUL_FLAGS = ("simulated", "oversubscribed", "disturbed")
