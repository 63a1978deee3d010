"""One sweep of trivial launches through seatrial and through its peers, each from an empty folder to a table."""
