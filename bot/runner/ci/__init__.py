"""`run` and `upload`: what a test job in CI calls."""
