"""The results store: immutable files that merge by copying."""
