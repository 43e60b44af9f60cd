"""How a lease, a claim or a command names a test."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from flakewarden.checks.errors import BadInput
from flakewarden.checks.text.documents import shown

_LISTED = 10
# Brackets straight after a function's name. A title, which follows " > ", has no parameters.
_PARAMETRISED = re.compile(r"((?:(?! > ).)+?::\w+)\[.*\]", re.DOTALL)
_SEPARATORS = (":", " > ", "/", ".")


def without_parameters(test: str) -> str:
    case = _PARAMETRISED.fullmatch(test) if test.endswith("]") else None
    return case[1] if case else test


def names_test(name: str, suite: str, test: str) -> bool:
    """Whether the name is this identity, with or without its suite and its parameters."""
    return any(name in (form, f"{suite}:{form}") for form in (test, without_parameters(test)))


def candidates(query: str, identities: Iterable[str]) -> list[str]:
    """The identities that the query fits best, sorted. Letter case counts only to break a tie."""
    folded = query.casefold()
    found = sorted({test for test in identities if folded and folded in test.casefold()})
    found = [test for test in found if query in test] or found
    endings = tuple(separator + folded for separator in _SEPARATORS)
    return (
        [test for test in found if test.casefold() == folded]
        or [test for test in found if test.casefold().endswith(endings)]
        or [test for test in found if f":{without_parameters(test)}".casefold().endswith(endings)]
        or found
    )


def find_test(query: str, identities: Iterable[str]) -> str:
    """The one identity that the query is, or is a part of."""
    known = set(identities)
    found = candidates(query, known) or candidates(query.strip(), known)
    if len(found) == 1:
        return found[0]
    if found:
        raise BadInput(f"{shown(query)} fits {len(found)} tests; name one of {_listed(found)}")
    raise BadInput(f"no test on record fits {shown(query)}{suggestion(query, known)}")


def suggestion(query: str, known: Iterable[str]) -> str:
    """The end of a sentence that says that no test fits."""
    by_ending = {final_part(test): test for test in sorted(known, reverse=True)}
    near = [by_ending[ending] for ending in get_close_matches(final_part(query), by_ending)]
    return f"; the nearest: {_listed(near)}" if near else ""


def final_part(test: str) -> str:
    return re.split("::| > ", without_parameters(test))[-1][:100]


def _listed(tests: list[str]) -> str:
    more = f" and {len(tests) - _LISTED} more" if len(tests) > _LISTED else ""
    return ", ".join(map(shown, tests[:_LISTED])) + more
