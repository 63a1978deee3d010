"""A point's job: its script and launch, the watch over it, and whether it is valid."""
