"""Gathers the facts that a verdict rests on."""
