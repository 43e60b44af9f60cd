"""Does a patch hide a flake, where it should fix it?"""

from flakewarden.checks.review.findings import review
from flakewarden.checks.review.model import Finding, KnownTest, PatchFacts, Rule

__all__ = ["Finding", "KnownTest", "PatchFacts", "Rule", "review"]
