"""What a repair adds to a test file's hooks, and the patch that comes of it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate, in_one_sentence
from flakewarden.checks.repairs.editing import Edit, overlap
from flakewarden.checks.repairs.script.imports import from_framework
from flakewarden.checks.repairs.script.leak import Leak
from flakewarden.checks.repairs.script.outline import HOOKS, Block, blocks, own_blocks
from flakewarden.checks.repairs.script.source import Script
from flakewarden.checks.teeth.braced_forms import parts

# The hooks, and the object that has the methods for mocks and timers.
_OF_THE_FRAMEWORK = re.compile(
    rf"(?<![\w.])(?:{'|'.join(HOOKS)})\b"
    r"|\w+(?=\.(?:mocked|\w+All(?:Mocks|Timers|Envs|Globals)|use\w+Timers|resetModules)\()"
)


@dataclass(frozen=True)
class Addition:
    """Lines for the hook of a group or a file."""

    scope: Node
    hook: str
    lines: Sequence[str]
    saved: Sequence[str] = ()  # declarations that go above the hooks
    first: bool = False  # before what the hook already does


@dataclass(frozen=True)
class Cure:
    """One way to end one leak."""

    script: Script
    summary: str
    additions: Sequence[Addition] = ()
    edits: Sequence[Edit] = ()


def afterwards(
    leak: Leak,
    summary: str,
    *lines: str,
    saved: Sequence[str] = (),
    edits: Sequence[Edit] = (),
    first: bool = False,
) -> Cure:
    """In the hook that follows the leaking block, which runs even if that fails."""
    hook = leak.undoing_hook
    when = "after each test" if hook == "afterEach" else "after the tests that use it"
    addition = Addition(leak.scope, hook, lines, saved, first)
    return Cure(leak.script, f"{summary} {when}", [addition], edits)


def beforehand(
    leak: Leak, summary: str, *lines: str, edits: Sequence[Edit] = (), first: bool = True
) -> Cure:
    """Before each test of a group that holds both tests, by choice one that has such a hook."""
    script, scopes = leak.script, leak.shared_scopes
    # No further out than the variable is known.
    homes = [at for at, scope in enumerate(scopes) if declarator(script, scope, leak.clues.root)]
    scopes = scopes[: homes[0] + 1] if homes else scopes
    scope = next((one for one in scopes if own_blocks(script, one, "beforeEach")), scopes[0])
    addition = Addition(scope, "beforeEach", lines, first=first)
    return Cure(script, f"{summary} before each test", [addition], edits)


def at_its_end(
    leak: Leak, summary: str, *lines: str, saved: Sequence[str] = (), edits: Sequence[Edit] = ()
) -> Iterator[Cure]:
    """In a `finally` of the leaking test itself, for what only that test can name."""
    script, block, step = leak.script, leak.block, leak.step
    if not (block and step and block.kind == "test" and step.parent == block.body):
        return
    rest = [one for one in block.body.named_children if one.start_point.row > step.end_point.row]
    if script.text(step).removeprefix("await ").startswith("expect"):
        rest.insert(0, step)
    own = [script.before(step, saved)] if saved else []
    if rest:
        tried: list[str] = []
        for number, one in enumerate(rest):
            gap = one.start_point.row - rest[number - 1].end_point.row if number else 1
            text = deeper(script.lines_of(one))
            if not gap:  # a comment at a line's end
                text[0] = f"{tried.pop()} {text[0].lstrip()}"
            tried += [""] * (gap > 1) + text
        margin = script.margin(rest[0])
        wrapped = ["try {", *tried, "} finally {", *deeper(lines), "}"]
        text_now = script.styled(wrapped, margin).removeprefix(margin)
        own.append(Edit(rest[0].start_byte, rest[-1].end_byte, text_now))
    else:
        own.append(script.after(step, lines))
    yield Cure(script, f"{summary} when the test ends", edits=[*own, *edits])


def declarator(script: Script, scope: Node, name: str) -> Node | None:
    """What declares this variable in this very group or file."""
    declarations = (one for one in parts(scope) if one.type.endswith("_declaration"))
    found = (one for statement in declarations for one in parts(statement))
    is_it = (one for one in found if one.type == "variable_declarator")
    return next((one for one in is_it if script.field(one, "name") == name), None)


def deeper(lines: Iterable[str]) -> list[str]:
    return [line and f"\t{line}" for line in lines]


def _awaits(lines: Iterable[str]) -> bool:
    return any("await " in line for line in lines)


def extended(script: Script, block: Block, first: Sequence[str], last: Sequence[str]) -> list[Edit]:
    """A test or hook with more lines at its start and its end."""
    body, at = block.body, block.function.start_byte
    edits = [Edit(at, at, "async ")] if _awaits([*first, *last]) and not block.is_async else []
    own = parts(body) if body.type == "statement_block" else []
    if own and own[0].start_point.row > body.start_point.row:
        edits += [script.before(own[0], first)] if first else []
        if last and own[-1].type == "return_statement":
            return [*edits, script.before(own[-1], last)]
        return [*edits, script.after(own[-1], last)] if last else edits
    kept = [line for one in own for line in script.lines_of(one)]
    if body.type != "statement_block":
        kept = script.lines_of(body)
        is_plain = script.text(body).startswith(("jest.", "vi.", "expect(", "await ", "("))
        if not is_plain and block.kind != "test" and not last:
            kept[0] = f"return {kept[0]}"  # it may be a promise, or vitest's clean-up
        elif not is_plain and body.type == "call_expression":
            kept[0] = f"await {kept[0]}"
            edits = [] if block.is_async else [Edit(at, at, "async ")]
    if kept and not kept[-1].endswith((";", "}")):
        kept[-1] += ";"
    return [*edits, script.replace(body, ["{", *deeper([*first, *kept, *last]), "}"])]


def _hook_edits(script: Script, scope: Node, hook: str, added: list[Addition]) -> list[Edit]:
    first, last = (
        [
            line
            for lines in dict.fromkeys(tuple(a.lines) for a in added if a.first == side)
            for line in lines
        ]
        for side in (True, False)
    )
    statements = [one.statement for one in blocks(script, "group", "test", *HOOKS, within=scope)]
    own = [one for one in parts(scope) if one in statements] or parts(scope)[-1:]
    saved = [*dict.fromkeys(line for one in added for line in one.saved)]
    edits = [script.before(own[0], [*saved, ""])] if saved else []
    if present := own_blocks(script, scope, hook):
        return edits + extended(script, present[0], first, last)
    earlier = {one.statement for one in own_blocks(script, scope, *HOOKS[: HOOKS.index(hook)])}
    opening = f"{hook}({'async ' * _awaits(first + last)}() => {{"
    new = [opening, *deeper(first + last), "});", ""]
    return [*edits, script.before(next((s for s in own if s not in earlier), own[0]), new)]


def _edits(script: Script, cures: Sequence[Cure]) -> list[Edit]:
    by_hook = defaultdict(list)
    for addition in sorted(
        (a for c in cures for a in c.additions), key=lambda a: HOOKS.index(a.hook)
    ):
        by_hook[addition.scope, addition.hook].append(addition)
    edits = [edit for cure in cures for edit in cure.edits]
    for (scope, hook), added in by_hook.items():
        edits += _hook_edits(script, scope, hook, added)
    names = {found[0] for edit in edits for found in _OF_THE_FRAMEWORK.finditer(edit.text)}
    return [*dict.fromkeys([*from_framework(script, *names), *edits])]


def patch_of(cures: Sequence[Cure]) -> Candidate | None:
    """All of them in one patch, unless two edit the same text."""
    summary = in_one_sentence(*dict.fromkeys(cure.summary for cure in cures))
    files: dict[str, bytes] = {}
    for path, script in {cure.script.path: cure.script for cure in cures}.items():
        edits = _edits(script, [cure for cure in cures if cure.script.path == path])
        if overlap(edits):
            return None
        files |= script.candidate(summary, edits).files
    return Candidate(summary, files)
