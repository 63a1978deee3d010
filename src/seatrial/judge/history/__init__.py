"""A run against its baseline and its earlier runs, and the making of a baseline."""
