"""Has a test join or await its work, in place of any sleep that stood for that."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.entries.places import Case, InPython
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.script.source import FUNCTIONS, Script, above, parts

# No time-outs: with work that never ends, a wait that gives up would be a sleep by another name.
_WAITS = {
    "thread": ("{}.join()", "{}.result()"),
    "process": ("{}.wait()", "{}.join()"),
    "task": ("await {}",),
    "timer": ("await {}", "{}.join()"),
}
_NAMES = {"thread": "worker", "process": "process", "task": "task", "timer": "task"}
_CHECK = re.compile(r"\b(?:assert|expect)")


def _sleeps(case: Case) -> list[Case]:
    sleeps = (one for one in case.diagnosis.culprits if one.kind == "sleep")
    return [Case(case.diagnosis, one, case.sources) for one in sleeps]


def in_python(case: Case) -> Iterator[Candidate]:
    what = str(case.culprit.clues.get("what"))
    sleeps = [place for sleep in _sleeps(case) for place in sleep.in_python()]
    for place in case.in_python() if what in _WAITS else ():
        module, function, _ = place
        own = (one for one in sleeps if one.module.path == module.path)
        span = function.byte_range
        sleep = next((one.statement for one in own if one.function.byte_range == span), None)
        if (sleeps and not sleep) or not (held := _held(place, _NAMES[what])):
            continue
        for wait in _WAITS[what]:
            if wait.startswith("await") and not module.text(function).startswith("async"):
                continue
            edits = [*held[1], _waiting(place, held[0], wait, sleep)]
            yield module.candidate(f"Wait for the {what} that {case.test_name} starts", edits)


def _held(place: InPython, wanted: str) -> tuple[str, list[Edit]] | None:
    """What the test calls the work, and the edits that give it a name if it has none."""
    module, function, statement = place
    if sides := tree.assignment(statement):
        return module.text(sides[0]), []
    if not (call := tree.call(statement)):
        return None
    name, called = module.unused(wanted, function), tree.field(call, "function")
    named = Edit(call.start_byte, call.start_byte, f"{name} = ")
    if not module.text(called).endswith(".start"):
        return name, [named]
    started = tree.field(called, "object")
    if started.type != "call":
        return module.text(started), []
    start = f"\n{module.margin(statement)}{name}.start()"
    return name, [named, Edit(started.end_byte, call.end_byte, start)]


def _waiting(place: InPython, work: str, wait: str, sleep: Node | None) -> Edit:
    """Where the sleep was, or else before the next check."""
    module, function, statement = place
    step, lines = statement, [wait.format(work)]
    loop = tree.around(statement, "for_statement")
    if loop and tree.holds(function, loop) and module.text(tree.field(loop, "left")) == work:
        step = loop
        lines = [f"for {work} in {module.text(tree.field(loop, 'right'))}:", f"    {lines[0]}"]
    if sleep:
        return module.instead(sleep, *lines)
    while (following := step.next_named_sibling) and not _CHECK.search(module.text(following)):
        if work not in module.names(following) and not tree.call(following):
            break  # it may read what the work writes
        step = following
    return module.after(step, *lines)


def in_script(case: Case) -> Iterator[Candidate]:
    sleeps = [place for sleep in _sleeps(case) for place in sleep.in_script()]
    for script, block, statement in case.in_script():
        own = (one for one in sleeps if one.script.path == script.path)
        span = block.call.byte_range
        sleep = next((one.statement for one in own if one.block.call.byte_range == span), None)
        inside = next((one for one in above(statement) if one.type in FUNCTIONS), None)
        takes_done = block.kind == "test" and "done" in script.field(block.function, "parameters")
        if (sleeps and not sleep) or inside != block.function or takes_done:
            continue
        if edits := _awaiting(script, statement, sleep):
            at = block.function.start_byte
            edits += [] if block.is_async else [Edit(at, at, "async ")]
            yield script.candidate(f"Await the work that {case.test_name} starts", edits)


def _awaiting(script: Script, statement: Node, sleep: Node | None) -> list[Edit]:
    inner = next(iter(parts(statement)), None)
    if inner and inner.type == "variable_declarator":
        line = f"await {script.field(inner, 'name')};"
        return [script.replace(sleep, [line]) if sleep else script.after(statement, [line])]
    if not inner or not (dropped := re.match(r"(?:void\s+)?(?!await\b)", script.text(inner))):
        return []
    awaited = Edit(inner.start_byte, inner.start_byte + dropped.end(), "await ")
    is_call = inner.type in ("call_expression", "unary_expression")
    return [awaited, *([script.remove(sleep)] if sleep else [])] if is_call else []
