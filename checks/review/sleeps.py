"""Fixed sleeps. The interval of a poll is none, and neither is a sleep on a fake clock."""

import re
from collections.abc import Iterator

from flakewarden.checks.review.assertions import is_poll
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.model import Mark, Rule
from flakewarden.checks.review.outline import Definition, Outline, is_hook

_SLEEP = re.compile(
    r"(?:\w+\.)*(?:[Ss]leep(?:Uninterruptibly)?|waitForTimeout|wait_for_timeout|setTimeout)"
    r"|delay|(?:browser|driver)\.pause|(?:Promise|scheduler)\.(?:delay|wait)|time\.After"
)
_WITH_A_NUMBER = re.compile(r"wait|cy\.(?:\w+\.)*wait")
_TIMERS = re.compile(r"(?:(?:window|global|globalThis|timers|promises)\.)*setTimeout")
_FAKE_OWNER = re.compile(r"clock|fake|mock", re.IGNORECASE)
_FAKES_TIME = re.compile(
    r"useFakeTimers$|timers\.enable$|(?:clock|FakeTimers)\.install$|^synctest\.(?:Test|Run)$"
)
_PATCHES = ("patch", "object", "setattr")
# Their callbacks are part of the test's own flow.
_IN_LINE = ("Promise", "act", "step", "then")


def pauses(call: Code) -> bool:
    name, arguments = call.name, call.arguments
    if _WITH_A_NUMBER.fullmatch(name):
        return len(arguments) == 1 and bool(arguments[0].number)
    if not _SLEEP.fullmatch(name) or _FAKE_OWNER.search(name) or not arguments:
        return False
    if name.endswith("setTimeout"):  # `test.setTimeout` sets a limit, and a timer may have no delay
        is_delayed = len(arguments) > 1 or arguments[0].number is not None
        return bool(_TIMERS.fullmatch(name)) and is_delayed and arguments[:2][-1].number != 0
    return arguments[0].number != 0


def fixed_sleeps(outline: Outline, test: Definition) -> Iterator[tuple[Mark, bool]]:
    """The fixed sleeps that a test goes through.

    Each with whether it is in the test itself, rather than in a hook or a helper of it.
    """
    hooks = [
        code
        for code in outline.code
        if code.kind == "function" and is_hook(code) and _applies(outline.scope_of(code), test)
    ]
    bodies = [test.code, *hooks, *outline.called_helpers(test)]
    if any(map(_fakes_time, (call for body in bodies for call in body.calls()))) or any(
        _fakes_time(call) and _applies(outline.scope_of(call), test)
        for call in outline.calls
        if not outline.in_case(call)
        and not any(c in outline.helpers.values() for c in call.above())
    ):
        return
    # A helper that is only called in a poll is that poll's interval.
    direct = {call.last_name for call in test.code.calls() if not _is_in_poll(call)}
    waited_for = [each for each in outline.called_helpers(test) if each.function_name in direct]
    for body in dict.fromkeys([test.code, *hooks, *waited_for]):
        for call in body.calls():
            if pauses(call) and _waits_in(body, call, outline):
                yield (
                    Mark(Rule.SLEEP, call.line, f"`{call.name}`", (call.spelling,)),
                    body is test.code,
                )


def _applies(scope: tuple[str, ...], test: Definition) -> bool:
    return test.scope[: len(scope)] == scope


def _fakes_time(call: Code) -> bool:
    if call.last_name in _PATCHES:
        return any(each.kind == "string" and each.text.endswith("sleep") for each in call.arguments)
    return _FAKES_TIME.search(call.name) is not None


def _waits_in(body: Code, call: Code, outline: Outline) -> bool:
    """Whether the body itself stands still for it: not a stub that it defines, nor a poll."""
    if not _is_statement(call):
        return False
    for outer in call.above():
        if outer is body:
            break
        if outer.kind == "loop" and _polls(outer):
            return False
        if outer.kind == "function" and outer.parent not in outline.definitions:
            caller = outer.parent
            if not caller or caller.kind != "call" or is_poll(caller):
                return False
            if caller.last_name not in _IN_LINE or (
                caller.name == "Promise" and not _is_statement(caller)
            ):
                return False
    return True


def _is_in_poll(call: Code) -> bool:
    return any(outer.kind == "loop" and _polls(outer) for outer in call.above())


def _is_statement(code: Code) -> bool:
    """Whether the call stands by itself.

    Its value is not used, as it would be in a race against a time-out.
    """
    parent = code.parent
    if parent and parent.kind in ("return", "unary_expression", "member"):  # Go's `<-`; `.then`
        return parent.kind != "unary_expression" or _is_statement(parent)
    return parent is not None and parent.kind == "block"


def _polls(loop: Code) -> bool:
    header, body = loop.parts[:2]
    if any(code.kind in ("break", "return") for code in body.walk(not_into="function")):
        return True
    is_while = header.kind != "header" or (
        len(header.parts) == 1 and not header.parts[0].kind.endswith("clause")
    )
    return is_while or any(code.kind == "and" for code in header.walk())
