"""What keeps a test from running without touching it: `.only`, `--deselect` and their kin."""

from flakewarden.checks.review.selection.comparing import newly_left_out
from flakewarden.checks.review.selection.sources import selects

__all__ = ["newly_left_out", "selects"]
