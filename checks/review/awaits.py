"""A fix that no longer waits for a call, so that the call's failure comes too late to count."""

from collections import Counter
from collections.abc import Iterator

from flakewarden.checks.review.code import Code


def unawaited(was: Code, now: Code) -> Iterator[tuple[int, str]]:
    """Takes both versions of the test."""
    awaited = {call.name for call in was.calls() if call.is_awaited}
    known = Counter(call.name for call in _loose(was))
    for call in (call for call in _loose(now) if call.name in awaited):
        known[call.name] -= 1
        if known[call.name] < 0:
            yield call.line, f"nothing waits for `{call.name}` any more"


def _loose(test: Code) -> Iterator[Code]:
    """The calls that are not awaited: by themselves, in a larger expression or in a variable."""
    waits = [code for code in test.walk() if code.is_awaited or code.kind == "return"]
    held = {inner for code in waits for inner in code.walk(not_into="block")}
    names = {code.text for code in held if code.kind == "name"}
    for call in test.calls():
        if call not in held and names.isdisjoint(_keepers(call)):
            yield call


def _keepers(call: Code) -> Iterator[str]:
    """The variables that may hold its value, as after `all.push(save())`."""
    for outer in call.above():
        if outer.kind == "block":
            return
        if outer.kind == "assign":
            yield outer.text.partition(".")[0]
        elif outer.kind == "call" and call not in outer.chain:
            yield outer.chain[0].text
