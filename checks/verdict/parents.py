"""Which commit a claimed fix is held against."""

from contextlib import suppress

from flakewarden.checks.fixes.declared import DeclaredFix, against
from flakewarden.checks.repository.git import UnknownCommit, contains
from flakewarden.checks.suspects.indictment import indictments_of
from flakewarden.checks.verdict.facts import Facts


def claimed_fixes(facts: Facts) -> list[DeclaredFix]:
    """The claims, oldest first, each with a parent that has the flake."""
    return [_with_own_parent(facts, claim) for claim in facts.declarations.fixes]


def _with_own_parent(facts: Facts, claim: DeclaredFix) -> DeclaredFix:
    """The claim against the head that failed, if the flake may be this pull request's own work.

    The merge base, or the parent of an amended commit, is from before that.
    """
    if facts.subject.pull is None or facts.fork:
        return claim
    found = [one for h in facts.named(claim.test) for one in indictments_of(h, facts.scope)]
    own = [one.row.run for one in found if facts.scope.is_own(one.row.run) and not one.row.run.fork]
    if len(own) < len(found):
        return claim
    for head in reversed(dict.fromkeys(run.origin.head for run in own)):
        with suppress(UnknownCommit):
            if contains(facts.git, claim.parent, head):
                break
            there = against(facts.git, claim, head)
            if there.causes != claim.causes and not there.refusal:
                return there
    return claim
