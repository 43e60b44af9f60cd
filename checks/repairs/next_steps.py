"""What to write a further patch for, where one is not enough."""

from collections.abc import Iterable, Iterator

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.fixes.patching import Conflict, patched
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.repairs.candidate import Candidate, Sources, in_one_sentence


def with_more_setters(first: Diagnosis, second: Diagnosis) -> Diagnosis | None:
    """The first, if the second shows further tests to lean on. Its setters may need those."""
    more = tuple(test for test in second.leans_on if test not in first.leans_on)
    if not (first.leans_on and more) or first.test != second.test:
        return None
    return first.model_copy(update={"leans_on": more + first.leans_on})


def functions_of(tests: Iterable[str]) -> list[str]:
    """The tests without their parameters: the cases of one function share their set-up."""
    return [*dict.fromkeys(map(without_parameters, tests))]


def leaning_on_the_leak(found: Diagnosis, test: str, commit: str) -> Iterator[Diagnosis]:
    """Why a test may fail on the commit that has mended a leak: it leaned on what leaked."""
    makers = (one.test for one in found.culprits if one.test)
    for setter in functions_of((*makers, *found.polluters, found.test)):
        if setter != test:
            yield Diagnosis(
                test=test, commit=commit, mechanism="order-dependence", leans_on=(setter,)
            )


def by_itself(first: Candidate, second: Candidate, sources: Sources) -> Candidate | None:
    """The second without the first, on top of which it was written. None if it builds on it."""
    files = {}
    for path, content in second.files.items():
        original = sources.read(path)
        try:
            files[path] = patched(first.files.get(path, original), content, original) or b""
        except Conflict:
            return None
    return Candidate(second.summary, files)


def joined(first: Candidate, second: Candidate) -> Candidate:
    """Both as one patch. The second was written on top of the first."""
    is_said = second.summary.lower() in first.summary.lower().split(", and ")
    both = first.summary if is_said else in_one_sentence(first.summary, second.summary)
    return Candidate(both if first.files else second.summary, {**first.files, **second.files})
