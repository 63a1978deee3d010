"""Config files and probing: what a machine is, and what is asked of it."""
