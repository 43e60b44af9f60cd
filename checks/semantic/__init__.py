"""Tells whether a file's code really changed, or only its comments, layout or types."""

from flakewarden.checks.semantic.comparing import compare, is_judged
from flakewarden.checks.semantic.comparison import ChangeKind, ChangeReason, Comparison
from flakewarden.checks.semantic.form import MAX_BYTES

__all__ = ["MAX_BYTES", "ChangeKind", "ChangeReason", "Comparison", "compare", "is_judged"]
