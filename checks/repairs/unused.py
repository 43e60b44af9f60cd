"""Takes out the imports, constants and helpers whose last use a patch has removed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.editing import Edit, edited
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.imports import imports_of
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.script.source import Script
from flakewarden.checks.teeth.braced_forms import parts


def without_unused(candidate: Candidate, sources: Sources) -> Candidate:
    files = dict(candidate.files)
    patched = Sources(sources.paths, files.get)
    for path in candidate.files:
        # One at a time, as a constant's removal may free an import.
        while shorter := next(_shorter(path, sources, patched), None):
            files[path] = shorter
    return replace(candidate, files=files)


def _shorter(path: str, before: Sources, after: Sources) -> Iterator[bytes]:
    if (old := Module.read(before, path)) and (module := Module.read(after, path)):
        left = _named_once(old, module)
        yield from (module.with_edits([e]) for name, e in _python_names(module) if name in left)
    elif (was := Script.read(before, path)) and (script := Script.read(after, path)):
        left = _named_once(was, script)
        removals = (script.remove(one) for name, one in _script_names(script) if name in left)
        for start, end, _ in removals:
            end += not start and script.source.startswith(b"\n", end)
            yield edited(script.saved, script.source, [Edit(start, end, "")])


def _named_once(before: Module | Script, after: Module | Script) -> set[str]:
    """The names that were used, and now are only defined."""
    old, new = (
        Counter(map(file.text, filter(_is_name, tree.nodes(file.root)))) for file in (before, after)
    )
    return {name for name, count in new.items() if count == 1 < old[name]}


def _is_name(node: Node) -> bool:
    is_member = node.parent and node.parent.child_by_field_name("attribute") == node
    return "identifier" in node.type and node.type != "property_identifier" and not is_member


def _python_names(module: Module) -> Iterator[tuple[str, Edit]]:
    for name, _, statement in imports_of(module):
        listed = statement.children_by_field_name("name")
        if statement.parent != module.root or not module.stands_alone(statement):
            continue
        if len(listed) == 1:
            yield name, _removal(module, statement)
        for at, one in enumerate(listed if len(listed) > 1 else ()):
            if module.text(one) == name and at:
                yield name, Edit(listed[at - 1].end_byte, one.end_byte, "")
            elif module.text(one) == name:
                yield name, Edit(one.start_byte, listed[1].start_byte, "")
    for statement in tree.statements(module.root):
        if (sides := tree.assignment(statement)) and module.stands_alone(statement):
            yield module.text(sides[0]), _removal(module, statement)


def _removal(module: Module, statement: Node) -> Edit:
    """With the blank lines that would be doubled, or would open the file."""
    start, end, _ = module.instead(statement)
    source = module.syntax.source
    above = start - len(source[:start].rstrip(b"\n")) - 1
    below = len(source) - end - len(source[end:].lstrip(b"\n"))
    return Edit(start, end + (min(above, below) if start else below), "")


def _script_names(script: Script) -> Iterator[tuple[str, Node]]:
    for statement in parts(script.root):
        if statement.type == "function_declaration":
            yield script.field(statement, "name"), statement
        elif statement.type == "lexical_declaration" and len(parts(statement)) == 1:
            yield script.field(parts(statement)[0], "name").strip("{ }"), statement
        elif statement.type == "import_statement":
            names = script.find("identifier", within=statement)
            yield from [(script.text(names[0]), statement)] if len(names) == 1 else []
