"""Brings a name into a file, the way that the file does it."""

import posixpath
import re

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.script.source import Script
from flakewarden.checks.teeth.braced_forms import parts

_DEFINE_TESTS = {"it", "test", "describe", "suite"}
_REQUIRE = re.compile(r"""require\(\s*(['"])([^'"]+)\1\s*\)""")


def loads(script: Script) -> list[tuple[Node, str]]:
    """Each statement at the top that loads a module, with the module's name."""
    found = []
    for node in parts(script.root):
        if node.type == "import_statement":
            found.append((node, script.field(node, "source")[1:-1]))
        elif node.type in ("lexical_declaration", "variable_declaration"):
            required = _REQUIRE.match(script.field(parts(node)[0], "value"))
            found += [(node, required[2])] if required else []
    return found


def _of(script: Script, module: str) -> list[Node]:
    bare = module.removeprefix("node:")
    loading = (node for node, name in loads(script) if name.removeprefix("node:") == bare)
    return [node for node in loading if not script.text(node).startswith("import type ")]


def _list_in(script: Script, statement: Node) -> Node | None:
    return next(iter(script.find("named_imports", "object_pattern", within=statement)), None)


def _extend(script: Script, listed: Node, names: list[str]) -> list[Edit]:
    """Adds to `{ a, b }`, in alphabetical order if it is in that order."""
    entries = parts(listed)
    had = [script.text(entry) for entry in entries]
    new = sorted(set(names) - set(had), key=str.lower)
    if not entries:
        return [Edit(*listed.byte_range, f"{{ {', '.join(new)} }}")]
    is_tall = entries[0].start_point.row > listed.start_point.row
    comma = f",\n{script.margin(entries[0])}" if is_tall else ", "
    is_sorted = len(had) > 1 and had == sorted(had, key=str.lower)
    edits = []
    for name in new:
        later = (e for e, text in zip(entries, had, strict=True) if text.lower() > name.lower())
        if is_sorted and (entry := next(later, None)):
            edits.append(Edit(entry.start_byte, entry.start_byte, name + comma))
        else:
            edits.append(Edit(entries[-1].end_byte, entries[-1].end_byte, comma + name))
    return edits


def imported(script: Script, module: str, *names: str) -> tuple[str, list[Edit]]:
    """What to write before these names of a module, such as `fs.`, and the edits that they need."""
    for statement in _of(script, module):
        whole = re.match(
            r"(?:import (?:\* as )?|(?:const|let|var) )([\w$]+)", script.text(statement)
        )
        # Only Node's own modules have their exports on their default one too.
        is_default = module.startswith(".") and re.match(r"import [\w$]", script.text(statement))
        if whole and not is_default and not script.find("member_expression", within=statement):
            return f"{whole[1]}.", []
        if listed := _list_in(script, statement):
            return "", _extend(script, listed, list(names))
    loaded = loads(script)
    if any(name in ("fs", "path", "os", "net", "http", "assert", "util") for _, name in loaded):
        module = module.removeprefix("node:")
    listing, source = f"{{ {', '.join(sorted(names))} }}", script.string(module)
    is_module = script.is_typed or script.path.endswith(".mjs")
    if is_module or script.find("import_statement", "export_statement"):
        line = f"import {listing} from {source};"
    else:
        line = f"const {listing} = require({source});"
    if loaded and module.startswith("."):
        return "", [script.after(loaded[-1][0], [line])]
    if loaded:
        return "", [script.before(loaded[0][0], [line])]
    first = next(n for n in parts(script.root) if "use strict" not in script.text(n)[:13])
    return "", [script.before(first, [line, ""])]


def specifier_of(script: Script, path: str) -> str:
    """How the file names, or would name, this other file of the project."""
    folder, stem = posixpath.dirname(script.path), posixpath.splitext(path)[0]
    near = [name for _, name in loads(script) if name.startswith(".")]
    for name in near:
        whole = posixpath.normpath(posixpath.join(folder, name))
        if stem in (whole, posixpath.splitext(whole)[0], f"{whole}/index"):
            return name
    relative = posixpath.relpath(f"/{stem}", f"/{folder}")
    suffix = ".js" * any(name.endswith(".js") for name in near)
    return "./" * (not relative.startswith("../")) + relative + suffix


def from_framework(script: Script, *names: str) -> list[Edit]:
    """The edits for such names as `afterEach` and `vi`. None where the file has them as globals."""
    for statement, module in loads(script):
        listed = None if module.startswith(".") else _list_in(script, statement)
        if listed and _DEFINE_TESTS & {script.text(entry) for entry in parts(listed)}:
            return _extend(script, listed, list(names))
    return []
