"""JSON from outside, which is measured before it is read."""
