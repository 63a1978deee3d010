"""Plumbing that knows nothing of machines or experiments."""
