"""`hunt` and `screen`."""
