"""Keeps a flaky test red until a fix is reproduced or a person owns it."""
