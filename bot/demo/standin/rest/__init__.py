"""The HTTP side of the stand-in: a module for each family of endpoints."""
