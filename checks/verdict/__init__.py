"""The one judgement behind the check, the command line and the API."""

from checks.verdict.case import Case
from checks.verdict.model import ClaimState, Suspect, Unconfirmed, Verdict
from checks.verdict.whole import judge

__all__ = ["Case", "ClaimState", "Suspect", "Unconfirmed", "Verdict", "judge"]
