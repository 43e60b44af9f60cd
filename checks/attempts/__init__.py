"""The files that a reproduction leaves, and what they show."""

from flakewarden.checks.attempts.files import read_bundle
from flakewarden.checks.attempts.locations import Location
from flakewarden.checks.attempts.looks import fix_ran, next_look, spends_look
from flakewarden.checks.attempts.model import (
    ATTEMPTS_PATH,
    Attempt,
    Blobs,
    Bundle,
    Count,
    Evidence,
    Older,
    RefusedFile,
    SideRun,
    VerifiedAttempt,
)
from flakewarden.checks.attempts.verdict import AttemptVerdict, judge_attempt, seal

__all__ = [
    "ATTEMPTS_PATH",
    "Attempt",
    "AttemptVerdict",
    "Blobs",
    "Bundle",
    "Count",
    "Evidence",
    "Location",
    "Older",
    "RefusedFile",
    "SideRun",
    "VerifiedAttempt",
    "fix_ran",
    "judge_attempt",
    "next_look",
    "read_bundle",
    "seal",
    "spends_look",
]
