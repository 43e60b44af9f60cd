"""Does a patch hide a flake, where it should fix it?"""

from checks.review._model import Facts, Finding, KnownTest, Rule
from checks.review._review import review

__all__ = ["Facts", "Finding", "KnownTest", "Rule", "review"]
