"""Compares the App's registration and a repository's files with what Flakewarden needs."""
