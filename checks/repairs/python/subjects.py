"""The first line of a patch's commit."""

import re
from collections.abc import Sequence

from flakewarden.checks.repairs.candidate import in_one_sentence

_LONGEST = 72
_PLACED = re.compile(r"(\w+) (.+?)( (?:after|before|for|in) .+)")


def plain(code: str) -> str:
    """A piece of state as a subject names it: by its last two names."""
    if " " in code:
        return code
    code = re.sub(r"""^[\w.]*import_module\(["'](.+?)["']\)""", r"\1", code)
    name, bracket, key = code.partition("[")
    return ".".join(name.removeprefix("self.").split(".")[-2:]) + bracket + key


def joined(summaries: Sequence[str], victim: str) -> str:
    """One subject for several changes."""
    first, *rest = summaries = list(dict.fromkeys(summaries))
    if not rest:
        return first
    found = [in_one_sentence(*summaries)]
    parts = [match for one in summaries if (match := _PLACED.fullmatch(one))]
    if len(parts) == len(summaries) and len({(one[1], one[3]) for one in parts}) == 1:
        *some, last = (one[2] for one in parts)
        verb, place = parts[0][1], parts[0][3]
        found = [f"{verb} {', '.join(some)} and {last}{place}", f"{verb} shared state{place}"]
    fallback = f"Make {victim} independent of earlier tests"
    return next((one for one in found if len(one) <= _LONGEST), fallback)
