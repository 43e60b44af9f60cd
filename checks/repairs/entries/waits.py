"""Has a test join or await all its work, in place of any sleep that stood for that."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.entries.places import Case, InPython, InScript
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.script.source import FUNCTIONS, Script, above
from flakewarden.checks.teeth.braced_forms import parts

# No time-outs: with work that never ends, a wait that gives up would be a sleep by another name.
_WAITS = {
    "thread": ("{}.join()", "{}.result()"),
    "future": ("{}.result()",),
    "process": ("{}.wait()", "{}.join()"),
    "task": ("await {}",),
}
_CHECK = re.compile(r"\b(?:assert|expect)")
_STOPS = r"\.(?:cancel|kill|send_signal|stop|terminate)\b"
_SERVES = re.compile(r"\b(?:serve|run)_forever\b")
_LOOPS = ("for_statement", "while_statement")


class _Held(NamedTuple):
    """Work that the test can name once `step` has run."""

    step: Node
    name: str
    edits: list[Edit]  # that give it the name
    among: str = ""  # the list, where there are several

    def waiting(self, wait: str) -> list[str]:
        line = wait.format(self.name)
        return [f"for {self.name} in {self.among}:", f"    {line}"] if self.among else [line]


def _of_kind(case: Case, kind: str) -> list[Case]:
    found = (one for one in case.diagnosis.culprits if one.kind == kind)
    return [Case(case.diagnosis, one, case.sources) for one in found]


def _what(case: Case) -> str:
    clues = case.culprit.clues
    return "future" if clues.get("through") == "concurrent" else str(clues.get("what"))


def _beside(place: InPython, cases: list[Case]) -> dict[Node, Case]:
    """The statements of this function through which those culprits came in, in their order."""
    module, span = place.module, place.function.byte_range
    lines = (
        (other.module.line(other.statement), case)
        for case in cases
        for other in case.in_python()
        if (other.module.path, other.function.byte_range) == (module.path, span)
    )
    by_line = sorted(dict(lines).items())
    return {at: case for line, case in by_line if (at := module.statement_at(line))}


def in_python(case: Case) -> Iterator[Candidate]:
    sleeps = _of_kind(case, "sleep")
    for place in case.in_python():
        works, own = _beside(place, _of_kind(case, "work")), list(_beside(place, sleeps))
        for choice in (0, -1) if own or not sleeps else ():
            if edits := _joining(place, works, own, choice):
                what = _what(case) if len(works) == 1 else "work"
                summary = f"Wait for the {what} that {case.test_name} starts"
                yield place.module.candidate(summary, edits)


def _joining(
    place: InPython, works: dict[Node, Case], sleeps: list[Node], choice: int
) -> list[Edit]:
    """Each wait comes where the next sleep was, or else before the next check."""
    module, function, _ = place
    edits: list[Edit] = []
    waits: dict[Node, list[str]] = {}
    for number, (statement, case) in enumerate(works.items(), 1):
        if (what := _what(case)) not in _WAITS:
            return []
        wait = "{}.join()" if module.text(statement).endswith(".start()") else _WAITS[what][choice]
        sleep = next((one for one in sleeps if one.start_byte > statement.start_byte), None)
        wanted = ("worker" if what == "thread" else what) + f"_{number}" * (len(works) > 1)
        held = _held(InPython(module, function, statement), wanted, sleep)
        if not held or (wait.startswith("await") and not module.text(function).startswith("async")):
            return []
        if _never_ends(module, function, held) or (sleep and _is_a_poll(sleep, statement)):
            return []
        edits += held.edits
        waits.setdefault(sleep or _before_the_check(module, held), []).extend(held.waiting(wait))
    for at, lines in waits.items():
        if at not in sleeps:
            edits.append(module.after(at, *lines))
        else:  # a timed wait whose answer is checked or kept stays
            is_idle = tree.expression(at) and not tree.assignment(at)
            is_idle = is_idle and not _CHECK.search(module.text(at))
            edits.append(module.instead(at, *lines) if is_idle else module.before(at, *lines))
    return edits


def _never_ends(module: Module, function: Node, held: _Held) -> bool:
    """A server does not: the test needs it to be ready, and a wait for its end would hang."""
    text = module.text(function)
    return bool(_SERVES.search(text) or re.search(rf"\b{re.escape(held.name)}{_STOPS}", text))


def _is_a_poll(sleep: Node, work: Node) -> bool:
    return any(one.type in _LOOPS and not tree.holds(one, work) for one in tree.ancestors(sleep))


def _held(place: InPython, wanted: str, sleep: Node | None) -> _Held | None:
    """A wait after a loop is for the work of every turn, which still goes on side by side."""
    module, function, statement = place
    loops = [
        one
        for one in tree.ancestors(statement)
        if one.type in _LOOPS and tree.holds(function, one)
        if not (tree.holds(one, sleep) if sleep else _CHECK.search(module.text(one)))
    ]
    if not (held := _named(place, module.unused(wanted, function))) or not loops:
        return held
    loop, name = loops[-1], held.name
    if held.among:
        return held._replace(step=loop)
    left, right = map(loop.child_by_field_name, ("left", "right"))
    if left and right and module.text(left) == name:
        return _Held(loop, name, [], module.text(right))
    if kept := re.search(rf"([\w.]+)\.append\({re.escape(name)}\)", module.text(loop)):
        return _Held(loop, name, held.edits, kept[1])
    among = module.unused(f"{wanted}s", function)
    keeping = (
        module.before(loop, f"{among} = []"),
        module.after(statement, f"{among}.append({name})"),
    )
    return _Held(loop, name if name.isidentifier() else wanted, [*held.edits, *keeping], among)


def _named(place: InPython, name: str) -> _Held | None:
    """What the statement calls its work. It gets this name if it has none."""
    module, _, statement = place
    if sides := tree.assignment(statement):
        if sides[1].type in ("list", "list_comprehension"):
            return _Held(statement, name, [], module.text(sides[0]))
        return _Held(statement, module.text(sides[0]), [])
    if not (call := tree.call(statement)):
        return None
    called = tree.field(call, "function")
    holder, _, method = module.text(called).rpartition(".")
    named = Edit(call.start_byte, call.start_byte, f"{name} = ")
    if holder and method == "append":
        return _Held(statement, name, [], holder)
    if not (holder and method == "start"):
        return _Held(statement, name, [named])
    started = tree.field(called, "object")
    if started.type != "call":
        return _Held(statement, holder, [])
    start = f"\n{module.margin(statement)}{name}.start()"
    return _Held(statement, name, [named, Edit(started.end_byte, call.end_byte, start)])


def _before_the_check(module: Module, held: _Held) -> Node:
    step = held.step
    while (following := step.next_named_sibling) and not _CHECK.search(module.text(following)):
        if held.name not in module.names(following) and not tree.call(following):
            break  # it may read what the work writes
        step = following
    return step


def _beside_in_script(place: InScript, cases: list[Case]) -> list[Node]:
    """The test's own statements through which those culprits came in, in their order."""
    script, block, _ = place
    spans = {
        other.statement.byte_range
        for case in cases
        for other in case.in_script()
        if other.script.path == script.path
    }
    return [
        one
        for one in tree.nodes(block.body)
        if one.byte_range in spans and one.parent and one.parent.type == "statement_block"
        if next(at for at in above(one) if at.type in FUNCTIONS) == block.function
    ]


def in_script(case: Case) -> Iterator[Candidate]:
    sleeps = _of_kind(case, "sleep")
    for place in case.in_script():
        script, block, _ = place
        own = _beside_in_script(place, sleeps)
        takes_done = block.kind == "test" and "done" in script.field(block.function, "parameters")
        if (sleeps and not own) or takes_done:
            continue
        if edits := _awaiting(script, _beside_in_script(place, _of_kind(case, "work")), own):
            at = block.function.start_byte
            edits += [] if block.is_async else [Edit(at, at, "async ")]
            yield script.candidate(f"Await the work that {case.test_name} starts", edits)


def _awaiting(script: Script, works: list[Node], sleeps: list[Node]) -> list[Edit]:
    edits: list[Edit] = []
    waits: dict[Node, list[str]] = {sleep: [] for sleep in sleeps}
    for statement in (one for one in works if one not in sleeps):
        inner = next(iter(parts(statement)), None)
        if inner and inner.type == "variable_declarator":
            sleep = next((one for one in sleeps if one.start_byte > statement.start_byte), None)
            name, is_list = script.field(inner, "name"), ".map(" in script.text(inner)
            line = f"await Promise.all({name});" if is_list else f"await {name};"
            waits.setdefault(sleep or statement, []).append(line)
        elif inner and (awaited := _awaited(script, inner)):
            edits += awaited
        else:
            return []
    if not (edits or any(waits.values())):
        return []
    for at, lines in waits.items():
        if at not in sleeps:
            edits.append(script.after(at, lines))
        elif at.type != "expression_statement" or _CHECK.search(script.text(at)):
            edits += [script.before(at, lines)] if lines else []  # it is more than a sleep
        else:
            edits.append(script.replace(at, lines) if lines else script.remove(at))
    return edits


def _awaited(script: Script, dropped: Node) -> list[Edit]:
    """For a call whose promise nobody keeps. `forEach` drops one for each item."""
    start, end = dropped.byte_range
    if dropped.type == "unary_expression" and (void := re.match(r"void\s+", script.text(dropped))):
        return [Edit(start, start + void.end(), "await ")]
    if dropped.type != "call_expression":
        return []
    method = tree.field(dropped, "function").child_by_field_name("property")
    if method and script.text(method) in ("forEach", "map"):
        opened, closed = Edit(start, start, "await Promise.all("), Edit(end, end, ")")
        return [opened, Edit(*method.byte_range, "map"), closed]
    return [Edit(start, start, "await ")]
