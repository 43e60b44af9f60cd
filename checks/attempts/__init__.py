"""The files that a reproduction leaves, and what they show."""

from checks.attempts.files import read_bundle
from checks.attempts.looks import fix_ran, next_look, spends_look
from checks.attempts.model import (
    ATTEMPTS_PATH,
    Attempt,
    Blobs,
    Bundle,
    Count,
    Evidence,
    Kept,
    Location,
    Refusal,
    Run,
)
from checks.attempts.verdict import Verdict, judge_attempt, seal

__all__ = [
    "ATTEMPTS_PATH",
    "Attempt",
    "Blobs",
    "Bundle",
    "Count",
    "Evidence",
    "Kept",
    "Location",
    "Refusal",
    "Run",
    "Verdict",
    "fix_ran",
    "judge_attempt",
    "next_look",
    "read_bundle",
    "seal",
    "spends_look",
]
