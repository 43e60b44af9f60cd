"""Property checks: sealed paths, the corpus digest, and the verdict of a replay."""
