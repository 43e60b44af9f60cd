"""Runs one test of any commit, in a private worktree and a fresh world."""
