"""A test's assertions with those of its helpers, so that moving one there removes nothing."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

from flakewarden.checks.review.assertions import (
    Assertion,
    Strictness,
    assertions,
    awaited,
    is_assertion,
    raised,
    words_in,
)
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.imports import imported_paths
from flakewarden.checks.review.loops import tries_again
from flakewarden.checks.review.outline import Definition, Outline
from flakewarden.checks.review.patch import Patch
from flakewarden.checks.review.paths import Kind, is_code, kind_of

_Find = Callable[[Code], Code | None]

_DEEPEST = 3
_MOST_CALLS = 500
_MOST_FILES = 40
# The product's own checks are not the test's.
_SUPPORT = re.compile(r"test|spec|e2e|helper|support|util|fixture|assert|matcher|poll|wait", re.I)


def asserted(outline: Outline, test: Definition) -> list[Assertion]:
    """What the test asserts, and once each, the helpers in its file that it calls."""
    bodies = (test.code, *outline.called_helpers(test))
    return [each for body in bodies for each in assertions(body)]


def compared(outline: Outline, test: Definition) -> list[Assertion]:
    """The test's calls of helpers that do nothing but assert, each as one assertion."""
    idle = {one.function_name for one in outline.called_helpers(test) if _only_asserts(one)}
    found = []
    for call in (call for call in test.code.calls() if call.last_name in idle):
        sides = [one for one in call.arguments if one.name != "t"][:2]
        whole = Assertion(call.line, call.last_name, frozenset(), Strictness.EXACT)
        found.append(replace(whole, sides=sides, relation="==", body=test.code))
    return found


def _only_asserts(helper: Code) -> bool:
    checks = [code for code in helper.walk() if is_assertion(code)]
    own = {link for check in checks for link in check.chain}
    return bool(checks) and all(call in own or call.name == "t.Helper" for call in helper.calls())


def delegated(
    patch: Patch, outline: Outline, test: Definition, old: Definition
) -> Iterator[Assertion]:
    """What the test asserts through the calls that are new in it, in whichever file."""
    find = _finder(patch, outline, test)
    known = {call.spelling for call in old.code.calls()}
    calls = (call for call in test.code.calls() if call.spelling not in known)
    for call in islice(calls, _MOST_CALLS):
        found = [each for body in _reached(call, find) for each in _of_helper(body, call)]
        if found:  # `check(a == 1)` asserts what it is given
            yield from (*awaited(call), *found)


def retried(
    patch: Patch, outline: Outline, test: Definition, old: Definition
) -> Iterator[tuple[int, str]]:
    """The helpers that are newly handed the test or its assertions, and try until they pass."""
    find = _finder(patch, outline, test)
    known = {use.name for use in (*old.code.decorators, *old.code.calls())}
    checking = {c.function_name for c in test.code.walk() if c.function_name and _asserts(c)}
    handed = (
        call
        for call in test.code.calls()
        if any(a.text in checking or (a.kind == "function" and _asserts(a)) for a in call.arguments)
    )
    for use in islice((*test.code.decorators, *handed), _MOST_CALLS):
        if use.name not in known and any(map(tries_again, _reached(use, find))):
            yield use.line, f"`{use.name}` now runs the test again until it passes"


def _asserts(function: Code) -> bool:
    return any(map(is_assertion, function.walk()))


def _finder(patch: Patch, outline: Outline, test: Definition) -> _Find:
    """What gives the helper that a name in the test stands for."""

    @cache
    def elsewhere(name: str) -> Code | None:
        changed = (path for path in patch.paths if is_code(path))
        paths = dict.fromkeys((*imported_paths(patch, outline, name), *changed))
        ours = [p for p in paths if kind_of(p) is Kind.TEST or _SUPPORT.search(p)]
        last = name.rpartition(".")[2]
        others = patch.outlines_at_head(ours, holding=last)
        return next(filter(None, (o.helpers.get(last) for o in islice(others, _MOST_FILES))), None)

    inner = {name: code for code in test.code.walk() if (name := code.function_name)}

    def find(use: Code) -> Code | None:
        name = use.last_name
        return (
            (inner.get(name) or outline.helpers.get(name) or elsewhere(use.name)) if name else None
        )

    return find


def _reached(call: Code, find: _Find) -> list[Code]:
    """The helper that is called or handed over, and those that it calls in turn."""
    handed = [each for each in call.arguments if each.kind == "name"]
    reached: list[Code] = []
    uses = [call, *handed]
    for _ in range(_DEEPEST):
        fresh = [body for body in dict.fromkeys(map(find, uses)) if body and body not in reached]
        reached += fresh
        uses = [*islice((each for body in fresh for each in body.calls()), _MOST_CALLS)]
    return reached


def _of_helper(body: Code, call: Code) -> Iterator[Assertion]:
    polls = any(code.kind == "loop" for code in body.walk())
    is_handed = any(each.text == body.function_name for each in call.arguments)
    found = [*assertions(body), *raised(body), *(awaited(body) if is_handed else ())]
    for each in found:
        # Its parameters stand for what the call gives it.
        yield replace(
            each, line=call.line, words=each.words | words_in(call), polled=each.polled or polls
        )
