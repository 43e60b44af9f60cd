"""A test that loops until it passes, as against one that polls a condition."""

import re
from collections.abc import Iterator

from flakewarden.checks.review.assertions import fails, is_assertion, swallows_failure
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.model import Mark, Rule
from flakewarden.checks.review.outline import Outline
from flakewarden.checks.review.sleeps import pauses

# Polling looks often and briefly. A handful of rounds is a handful of attempts.
_MOST_ATTEMPTS = 10
_EXITS = ("break", "return")
_ATTEMPT = re.compile(r"attempt|retr(?:y|ies)|^(?:max_?)?tries$", re.IGNORECASE)
_CLOCK = re.compile(r"now|time|monotonic|since|until|currentTimeMillis|nanoTime", re.IGNORECASE)


def loops_until_passing(outline: Outline) -> Iterator[Mark]:
    for loop in (code for code in outline.code if code.kind == "loop"):
        header, body = loop.parts[:2]
        names = [code.text for code in header.walk() if code.kind in ("name", "member", "assign")]
        if any(_CLOCK.fullmatch(call.last_name) for call in loop.calls()):
            continue  # it has a deadline
        counts_attempts = any(map(_ATTEMPT.search, names))
        numbers = [outline.resolved(code).number for code in header.walk()]
        rounds = max((number for number in numbers if number), default=None)
        if rounds is None and not counts_attempts and any(n not in ("True", "true") for n in names):
            continue  # it goes through cases or candidates
        waits = any(map(pauses, body.calls()))
        if waits and (rounds is None or rounds > _MOST_ATTEMPTS):
            continue
        gives_up = counts_attempts and not waits and outline.in_case(loop) and _then_fails(loop)
        if _stops_early(body) and (gives_up or _tries_assertions(body, waits)):
            yield Mark(
                Rule.RETRY, loop.line, "a loop that runs until it passes", outline.scope_of(loop)
            )


def tries_again(helper: Code) -> bool:
    """Whether it repeats what fails, with no deadline and no pause. A poll has one or the other."""
    for loop in (code for code in helper.walk() if code.kind == "loop"):
        if any(pauses(call) or _CLOCK.fullmatch(call.last_name) for call in loop.calls()):
            continue
        attempts = (code for code in loop.walk(not_into="function") if code.kind == "try")
        if any(map(swallows_failure, attempts)) and _stops_early(loop.parts[1]):
            return True
    return False


def _stops_early(body: Code) -> bool:
    """Whether the loop is left on success. Leaving from a catch is giving up."""
    exits = (code for code in body.walk(not_into="function") if code.kind in _EXITS)
    return any(all(outer.kind != "catch" for outer in each.above()) for each in exits)


def _tries_assertions(body: Code, waits: bool) -> bool:
    for attempt in (code for code in body.walk(not_into="function") if code.kind == "try"):
        tried = attempt.parts[0]
        repeats_an_action = any(not is_assertion(s) and s.kind not in _EXITS for s in tried.parts)
        if not swallows_failure(attempt) or (waits and not repeats_an_action):
            continue
        expects_them = any(code.text == "AssertionError" for code in attempt.walk())
        if expects_them or any(map(is_assertion, tried.walk())):
            return True
    return False


def _then_fails(loop: Code) -> bool:
    siblings = list(loop.parent.parts) if loop.parent else [loop]
    after = [
        *(c for other in loop.parts[2:] for c in other.parts),
        *siblings[siblings.index(loop) + 1 :],
    ]
    return any(map(fails, after[:1]))
