"""Snakemake, as `seatrial run` starts it."""

from seatrial.util.startup import pause_gc

if __name__ == "__main__":
    pause_gc()
    from snakemake.cli import main

    main()
