"""Shortens the lines that a test borrows."""

from flakewarden.checks.repairs.candidate import Sources
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.slices import height

_PLAIN, _LONGEST_INLINED = ("string", "integer", "float"), 24


def parsed(lines: list[str]) -> Module | None:
    """The lines as a module. None if there are none, or if a string in them spans lines."""
    source = "".join(f"{line}\n" for line in lines).encode()
    is_plain = 0 < len(lines) == height(lines)
    return Module.read(Sources((), lambda _: source), "lines.py") if is_plain else None


def inlined(lines: list[str], wanted: set[str]) -> list[str]:
    """The lines, with each short literal that is used once written where it is used."""
    if not (code := parsed(lines)):
        return lines
    for step in tree.statements(code.root):
        if not (sides := tree.assignment(step)) or sides[1].type not in _PLAIN:
            continue
        name, value = map(code.text, sides)
        uses = [one for one in names.places_of(code, name, code.root) if one != sides[0]]
        is_given = len(uses) == 1 and uses[0].parent and "argument" in uses[0].parent.type
        if is_given and name not in wanted and tree.is_constant(sides[1]):
            is_formatted = tree.around(uses[0], "string")
            if not is_formatted and len(value) <= _LONGEST_INLINED:
                edits = [code.instead(step), code.replace(uses[0], value)]
                return inlined(code.with_edits(edits).decode().split("\n")[:-1], wanted)
    return lines
