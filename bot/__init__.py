"""The edges and the wiring."""
