"""Finds flakes among many tests at once: in a whole suite, or among those that a patch touches."""
