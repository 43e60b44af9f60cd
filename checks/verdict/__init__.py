"""The one judgement behind the check, the command line and the API."""

from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.judgement import judge
from flakewarden.checks.verdict.model import ClaimState, Suspect, Unconfirmed, Verdict

__all__ = ["ClaimState", "Facts", "Suspect", "Unconfirmed", "Verdict", "judge"]
