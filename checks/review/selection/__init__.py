"""What keeps a test from running without touching it: `.only`, `--deselect` and their kin."""

from flakewarden.checks.review.selection.comparing import newly_left_out

__all__ = ["newly_left_out"]
