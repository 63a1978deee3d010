"""Each kernel beside its peers. The C files are libraries that are preloaded into a peer."""
