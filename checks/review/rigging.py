"""An assertion that is as strict as it was, and no longer compares what it did."""

from collections.abc import Iterator
from functools import cache

from flakewarden.checks.review.assertions import Assertion, is_assertion
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.sleeps import pauses
from flakewarden.checks.review.values import Flow, Value


class Rigging:
    def __init__(self, *, may_pin: bool) -> None:
        """`may_pin`: the fix changes something that could account for a new expected value."""
        self._may_pin = may_pin
        self._flow = cache(Flow)

    def how(self, was: Assertion, now: Assertion) -> str | None:
        if not (was.sides and now.sides and was.body and now.body):
            return None
        old = self._flow(was.body, self._flow(was.body).results)
        new = self._flow(now.body, old.results)
        known = dict(_idle(old, was))
        if how := next((how for key, how in _idle(new, now) if key not in known), None):
            return how
        if (was.relation, now.relation, len(was.sides), len(now.sides)) != ("==", "==", 2, 2):
            return None
        (seen, wanted), (sees, wants) = map(old.value, was.sides), map(new.value, now.sides)
        if wanted.key == wants.key:
            return None
        if seen.key in sees.wholes and (wanted.key in wants.wholes or not self._may_pin):
            return "now compares only a part of the value"
        if seen.is_literal:  # the expected value is written first
            seen, wanted, sees, wants = wanted, seen, wants, sees
        is_another = wanted.is_literal and wants.is_literal and wanted.key != wants.key
        if is_another and seen.key == sees.key and not self._may_pin:
            return "now expects another value, and the fix adds nothing that would bring it about"
        return None


def sets_up_more(before: Code, after: Code) -> bool:
    """Whether a file has a new call or setting, beside its assertions and sleeps."""
    return not _set_up(after) <= _set_up(before)


def _set_up(module: Code) -> set[str]:
    """A call stands without its callbacks, since a test's own body is one."""
    found, pending = set(), [module]
    while pending:
        if is_assertion(code := pending.pop()) or (code.kind == "call" and pauses(code)):
            continue
        pending += (*code.decorators, *code.parts)
        is_setting = code.target is not None and not _is_local(code)
        if code.kind == "call" or is_setting:
            inside = code.walk(not_into="function")
            found.add(" ".join(f"{each.kind}:{each.text}" for each in inside))
    return found


def _is_local(assignment: Code) -> bool:
    is_variable = assignment.target is not None and assignment.target.kind == "name"
    return is_variable and assignment.function is not None


def _idle(flow: Flow, assertion: Assertion) -> Iterator[tuple[str, str]]:
    """Each reason why it says nothing of the code under test: a key for it, and the words."""
    sides = assertion.sides
    seen, *others = values = [flow.value(side) for side in sides]
    if seen.is_literal and seen.sure and all(v.is_literal or v.code.kind == "name" for v in others):
        yield "constant", "now checks a constant that the test itself sets"
    if others and _are_one(flow, seen, others[0], sides[0]):
        yield "itself", "now compares a value with itself"
    if assertion.body and "Called" in assertion.spelling:
        for call in assertion.body.calls():
            is_direct = call.parent is not None and call.parent.parent is sides[0].function
            if is_direct and call.parts[0].spelling == sides[0].spelling:
                yield "called", f"now counts the test's own call on line {call.line}"
    for side, value in zip(sides, values, strict=True):
        rest = [other for other in values if other is not value]
        is_observed = not value.is_literal and (value is seen or seen.is_literal)
        for call in flow.edits(side):
            yield call.spelling, f"now checks what line {call.line} makes of it"
        for statement, given in flow.written_into(side):
            is_copied = any(o.key in {given.key, *given.wholes} and not o.is_literal for o in rest)
            if is_copied or (is_observed and given.is_literal):
                yield statement.spelling, f"now checks what line {statement.line} writes into it"


def _are_one(flow: Flow, seen: Value, wanted: Value, at: Code) -> bool:
    if seen.code is wanted.code or (seen.is_literal and seen.key == wanted.key):
        return True
    if seen.key != wanted.key and seen.key not in wanted.wholes:
        return False
    # Reading a value before the act, and again after it, shows that the act left it alone.
    both = (seen.code, wanted.code)
    return all(flow.is_quiet(code, at, *both) for code in both)
