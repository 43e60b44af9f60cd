"""Hands jobs to a team's runner, and takes in their results."""
