"""Cures for a mock's calls, implementation and once-values, for spies, and for fake timers."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.script.cures import (
    Addition,
    Cure,
    afterwards,
    at_its_end,
    beforehand,
)
from flakewarden.checks.repairs.script.leak import Leak
from flakewarden.checks.repairs.script.outline import blocks_around
from flakewarden.checks.repairs.script.source import Script, arguments, receiver, statement_of

_SETS = r".*\.mock(?:Implementation|(?:Return|Resolved|Rejected)Value)"
_TIMERS = {
    "fake timers": ("Go back to real timers", "useRealTimers"),
    "fake queue": ("Clear the fake timers", "clearAllTimers"),
}


def _mock(leak: Leak) -> str | None:
    """The mock, written so that TypeScript knows it for one."""
    script, name = leak.script, leak.name
    call = leak.call(rf"{_SETS}(?:Once)?") if leak.clues.what != "calls" else None
    while call and (own := receiver(call)):
        if re.fullmatch(rf"{_SETS}(?:Once)?", script.field(own, "function"), re.S):
            call = own
        elif leak.is_shared(own) and "spyOn" not in script.text(own):
            return script.text(own)
        else:
            break
    if not (name and script.is_typed) or _made(leak) or f"{name}.mock" in script.source.decode():
        return name
    return f"{leak.clues.api}.mocked({name})"


def _last_word(leak: Leak) -> str:
    return re.split(r"\W", (leak.clues.root + leak.clues.path).replace("$", "_"))[-1]


def _made(leak: Leak, *, in_factory: bool = False) -> Node | None:
    """The `fn()` that makes the mock, with the calls chained to it."""
    script = leak.script
    for holder in script.find("variable_declarator", "pair"):
        value = holder.child_by_field_name("value")
        name = script.field(holder, "name") or script.field(holder, "key")
        if name == _last_word(leak) and re.match(r"(?:jest|vi)\s*\.fn\b", script.text(value)):
            is_factory = re.match(r"(?:jest|vi)\.mock\(", script.text(_top(holder)))
            if in_factory or not is_factory:
                return value
    return None


def _top(node: Node) -> Node:
    return _top(node.parent) if node.parent and node.parent.parent else node


def _call_again(script: Script, mock: str, method: str, call: Node) -> list[str]:
    given = call.child_by_field_name("arguments")
    lines = script.lines_of(given) if given else ["()"]
    lines[0] = f"{mock}.{method}{lines[0]}"
    return [*lines[:-1], f"{lines[-1]};"]


def _defaults(leak: Leak, mock: str) -> Iterator[Cure]:
    """What the file gives the mock once, given before each test."""
    script, name = leak.script, leak.name or mock
    reset = [f"{mock}.mockReset();"] * (leak.clues.what == "queue")
    summary = f"Give {name} its usual implementation"
    for call in script.find("call_expression"):
        function, statement = script.field(call, "function"), statement_of(call)
        is_once = all(one.kind == "group" for one in blocks_around(script, call))
        is_its = re.fullmatch(_SETS, function, re.S) and script.text(receiver(call)) in (mock, name)
        if is_its and is_once and statement.parent in leak.shared_scopes and statement.parent:
            addition = Addition(statement.parent, "beforeEach", reset + script.lines_of(statement))
            yield Cure(
                script, f"{summary} before each test", [addition], [script.remove(statement)]
            )
    made = _made(leak, in_factory=True)
    if made and made.type == "call_expression" and arguments(made):
        method = re.split(r"\.\s*", script.field(made, "function"))[-1]
        method = "mockImplementation" if method == "fn" else method
        if re.fullmatch(_SETS, f".{method}"):
            yield beforehand(
                leak, summary, *reset, *_call_again(script, mock, method, made), first=False
            )


def cure_calls(leak: Leak) -> Iterator[Cure]:
    if mock := _mock(leak):
        yield beforehand(leak, f"Clear the calls of {leak.name}", f"{mock}.mockClear();")
    yield beforehand(leak, "Clear the mocks' calls", f"{leak.clues.api}.clearAllMocks();")


def cure_implementation(leak: Leak) -> Iterator[Cure]:
    """Also for once-values that were left over."""
    script, api, mock = leak.script, leak.clues.api, _mock(leak)
    name, call = leak.name or mock or "the mock", leak.call(_SETS)
    function = call and call.child_by_field_name("function")
    if function and leak.block and leak.block.kind == "test" and leak.clues.what != "queue":
        once = Edit(function.end_byte, function.end_byte, "Once")
        yield Cure(script, f"Override {name} for one call only", edits=[once])
    if mock and not leak.clues.empty:
        yield from _defaults(leak, mock)
    if mock:
        yield beforehand(leak, f"Reset {name}", f"{mock}.mockReset();")
    clears = [n for n in script.find("property_identifier") if script.text(n) == "clearAllMocks"]
    if clears:
        edits = [Edit(*one.byte_range, "resetAllMocks") for one in clears]
        yield Cure(script, "Reset the mocks between tests, and not only their calls", edits=edits)
    yield afterwards(leak, "Restore the spies", f"{api}.restoreAllMocks();")
    yield beforehand(leak, "Reset the mocks", f"{api}.resetAllMocks();")


def cure_spy(leak: Leak) -> Iterator[Cure]:
    script, statement = leak.script, leak.statement
    yield afterwards(leak, "Restore the spies", f"{leak.clues.api}.restoreAllMocks();")
    # That also ends the spies which the file means to keep.
    summary = f"Restore {leak.culprit.name}"
    if not statement or statement != leak.step:
        return
    if statement.type == "expression_statement":
        spy, at = script.unused(f"{_last_word(leak)}Spy"), statement.start_byte
        named = [Edit(at, at, f"const {spy} = ")]
        yield from at_its_end(leak, summary, f"{spy}.mockRestore();", edits=named)
    elif held := script.find("variable_declarator", within=statement):
        yield from at_its_end(leak, summary, f"{script.field(held[0], 'name')}.mockRestore();")


def cure_timers(leak: Leak) -> Iterator[Cure]:
    script, api = leak.script, leak.clues.api
    if leak.clues.what in _TIMERS:
        summary, method = _TIMERS[leak.clues.what]
        yield afterwards(leak, summary, f"{api}.{method}();")
    if leak.clues.what == "fake timers":
        return
    # The file fakes them once, outside any hook.
    for scope in leak.shared_scopes:
        pattern = r"(?:jest|vi)\s*\.(?:useFakeTimers|setSystemTime)\("
        faking = [one for one in scope.named_children if re.match(pattern, script.text(one))]
        if faking:
            lines = [line for one in faking for line in script.lines_of(one)]
            addition = Addition(scope, "beforeEach", lines, first=True)
            edits = [script.remove(one) for one in faking]
            yield Cure(script, "Fake the timers before each test", [addition], edits)
