"""The review as the door asks for it: of one fix, for the test that it claims."""

from collections.abc import Sequence

from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.repository.git import Git
from flakewarden.checks.review.findings import review
from flakewarden.checks.review.model import Finding, KnownTest, PatchFacts


def objections(git: Git, parent: str, fix: str, test: str, moves: Sequence[Move]) -> list[Finding]:
    """The findings for which the fix is refused, until a second person accepts them."""
    tests = [KnownTest(name) for name in all_names(test, moves)]
    facts = PatchFacts(suspects=tests, claimed=tests, moves=moves)
    return [finding for finding in review(git, parent, fix, facts) if finding.blocking]
