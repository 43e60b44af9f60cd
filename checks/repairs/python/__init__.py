"""Repairs of Python tests."""
