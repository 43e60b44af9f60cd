"""Claims of a fix, the looks at them, and what an accepted one explains."""
