"""How a lease, a claim or a command names a test."""

from collections.abc import Iterable
from difflib import get_close_matches

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, endings, with_parents, without_parameters
from flakewarden.checks.text.documents import shown

NONE_FITS = "no test on record fits"
_LISTED = 10


def names_test(name: str, suite: str, test: str) -> bool:
    """Whether the name is this identity or a test that it is a case of, perhaps with its suite."""
    return name in spellings(suite, test)


def spellings(suite: str, test: str) -> list[str]:
    return [name for form in with_parents(test) for name in (form, f"{suite}:{form}")]


def candidates(query: str, identities: Iterable[str]) -> list[str]:
    """The identities that the query fits best, sorted. Letter case counts only to break a tie."""
    folded = query.casefold()
    found = sorted({test for test in identities if folded and folded in test.casefold()})
    found = [test for test in found if query in test] or found
    ends = (*endings(folded), *(mark + folded for mark in ":/."))
    return (
        [test for test in found if test.casefold() == folded]
        or [test for test in found if test.casefold().endswith(ends)]
        or [test for test in found if f":{without_parameters(test)}".casefold().endswith(ends)]
        or _without_cases(found)
    )


def _without_cases(tests: list[str]) -> list[str]:
    """Leaves out the cases of a test that is there itself, since it stands for them."""
    there = set(tests)
    return [test for test in tests if there.intersection(with_parents(test)) == {test}]


def find_test(query: str, identities: Iterable[str]) -> str:
    """The one identity that the query is, or is a part of."""
    known = set(identities)
    found = candidates(query, known) or candidates(query.strip(), known)
    if len(found) == 1:
        return found[0]
    if found:
        raise BadInput(f"{shown(query)} fits {len(found)} tests; name one of {_listed(found)}")
    raise BadInput(f"{NONE_FITS} {shown(query)}{suggestion(query, known)}")


def suggestion(query: str, known: Iterable[str]) -> str:
    """The end of a sentence that says that no test fits."""
    by_ending = {_short_title(test): test for test in sorted(known, reverse=True)}
    near = [by_ending[ending] for ending in get_close_matches(_short_title(query), by_ending)]
    return f"; the nearest: {_listed(near)}" if near else ""


def _short_title(test: str) -> str:
    return TestId.parse(test).title[:100]


def _listed(tests: list[str]) -> str:
    more = f" and {len(tests) - _LISTED} more" if len(tests) > _LISTED else ""
    return ", ".join(map(shown, tests[:_LISTED])) + more
