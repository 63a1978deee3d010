"""The ReFrame adapter. No other package reaches into ReFrame."""
