"""The statistics of `regress`, which docs/regression-method.md explains."""
