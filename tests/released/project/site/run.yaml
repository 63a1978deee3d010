# What a start runs unless it is told otherwise, by any of the three ways in.
# SEATRIAL_SYSTEM, SEATRIAL_SUITE and SEATRIAL_LABEL override this file, and
# `seatrial run --suite ...` or `snakemake --config suite=...` override those.

# system: [cpu, bigmem]
# suite: quick
