"""The store, the results table, and what other files add to them."""
