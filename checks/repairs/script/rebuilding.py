"""Cures that build what the tests of a file share anew for each of them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.script.cures import Addition, Cure, declarator
from flakewarden.checks.repairs.script.leak import Leak, mentioned
from flakewarden.checks.repairs.script.outline import own_blocks
from flakewarden.checks.repairs.script.source import Script
from flakewarden.checks.teeth.braced_forms import parts

_EACH = {"beforeAll": "beforeEach", "afterAll": "afterEach"}


def _roots(leak: Leak) -> list[str]:
    """The file's variables that may hold the state. A closure's is held by what is called."""
    own = [leak.clues.root] if leak.clues.file == leak.script.path else []
    if own and leak.name:
        return own
    return own + sorted(mentioned(leak.script, [leak.step] if leak.step else []))


def cure_set_up(leak: Leak) -> Iterator[Cure]:
    """Has a `beforeAll` that sets the state up run before each test, and its `afterAll` after."""
    script, roots = leak.script, _roots(leak)
    words = ["useFakeTimers"] if leak.culprit.kind == "timer" else [*roots, leak.clues.key]
    pattern = "|".join(rf"\b{re.escape(word)}\b" for word in words if word)
    for scope in leak.shared_scopes if pattern else ():
        hooks = own_blocks(script, scope, *_EACH)
        if any(h.kind == "beforeAll" and re.search(pattern, script.text(h.body)) for h in hooks):
            starts = [(hook.call.start_byte, hook.kind) for hook in hooks]
            edits = [Edit(at, at + len(kind), _EACH[kind]) for at, kind in starts]
            yield Cure(script, "Run the set-up before each test", edits=edits)


def cure_declaration(leak: Leak) -> Iterator[Cure]:
    """Moves a variable's first value into `beforeEach`."""
    script = leak.script
    for root in _roots(leak):
        found = ((scope, declarator(script, scope, root)) for scope in leak.shared_scopes)
        scope, declared = next(((at, one) for at, one in found if one), (None, None))
        value = declared and declared.child_by_field_name("value")
        if not (scope and declared and declared.parent and value):
            continue
        is_loaded = re.match(r"(?:await )?(?:require|import)\(", script.text(value))
        if is_loaded or "function" in value.type or len(parts(declared.parent)) > 1:
            continue
        above, built, kind = _typed(script, root, declared, value)
        lines = [f"{root} = {built[0]}", *built[1:]]
        lines[-1] += ";"
        edit = script.replace(declared.parent, [*above, f"let {root}{kind};"])
        addition = Addition(scope, "beforeEach", lines, first=True)
        yield Cure(script, f"Build {root} anew for each test", [addition], [edit])


def _typed(
    script: Script, root: str, declared: Node, value: Node
) -> tuple[list[str], list[str], str]:
    """Lines for above the declaration, those of the value, and the variable's annotation."""
    built, given = script.lines_of(value), script.field(declared, "type")
    if given or not script.is_typed:
        return [], built, given
    made = script.field(value, "constructor")
    if made and (types := script.field(value, "type_arguments") or made not in ("Map", "Set")):
        return [], built, f": {made}{'' if types is True else types}"
    function = script.field(value, "function")
    if function.isidentifier() and not script.field(value, "type_arguments"):
        return [], built, f": ReturnType<typeof {function}>"
    # Only inference knows the type, so a function gives both it and the value.
    factory = script.unused(f"create{root[0].upper()}{root[1:]}")
    opening, closing = "()" if value.type == "object" else ("", "")
    above = [f"const {factory} = () => {opening}{built[0]}", *built[1:]]
    above[-1] += f"{closing};"
    return above, [f"{factory}()"], f": ReturnType<typeof {factory}>"
