"""For a test, or its tear-down, that removes what only other tests have made."""

import re
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.imports import meaning
from flakewarden.checks.repairs.python.project import Draft, Function, Project, callee, functions_in

_OF_A_FILE = re.compile(r"^os\.remove$|\.unlink$")
_OF_A_FOLDER = re.compile(r"\.(?:rmdir|removedirs|rmtree)$")
_OF_THE_PROCESS = re.compile(r"(?:os\.)?environ|sys\.modules")
_PATH = re.compile(r"(?:pathlib\.)?Path\(")


def whether_or_not_it_is_there(test: Function) -> Iterator[Draft]:
    """It takes a key out to get a clean start, and so may other tests of its file."""
    module, own = test.module, dict(_lenient(test))
    tests = (one for one in functions_in(module, module.root) if one.is_test)
    if edits := [edit for one in tests for written, edit in _lenient(one) if written in own]:
        yield Draft(f"Have {test.name} remove only what is there", module, edits)


def _lenient(test: Function) -> Iterator[tuple[str, Edit]]:
    """Each removal above its first assertion, and the edit that lets it find nothing."""
    module = test.module
    for step in takewhile(lambda one: not names.is_assertion(module, one), tree.body(test.node)):
        called, inner, written = tree.call(step), tree.parts(step), module.text(step)
        if called and len(tree.arguments(called)) == 1:
            if _OF_THE_PROCESS.fullmatch(callee(module, called).removesuffix(".pop")):
                yield written, Edit(called.end_byte - 1, called.end_byte - 1, ", None")
        elif step.type == "delete_statement" and inner[0].type == "subscript":
            holder, *keys = map(module.text, tree.parts(inner[0]))
            if _OF_THE_PROCESS.fullmatch(holder):
                yield written, module.replace(step, f"{holder}.pop({keys[0]}, None)")


def in_a_tear_down(project: Project, tear_down: Function, line: int) -> Iterator[Draft]:
    """It clears away what only some tests make: at this line, and then also below it."""
    module, edits = tear_down.module, list[Edit]()
    steps = (one for one in tree.nodes(tear_down.node) if one.type.endswith("_statement"))
    for step in (one for one in steps if module.line(one) >= line and module.stands_alone(one)):
        called, inner = tree.call(step), tree.parts(step)
        name, given = (callee(module, called), tree.arguments(called)) if called else ("", [])
        used = meaning(module, name)
        if step.type == "delete_statement" and inner[0].type == "subscript":
            holder, *keys = map(module.text, tree.parts(inner[0]))
            edits.append(module.replace(step, f"{holder}.pop({keys[0]}, None)"))
        elif called and len(given) == 1 and name.endswith(".pop") and given[0].type != "integer":
            edits.append(Edit(called.end_byte - 1, called.end_byte - 1, ", None"))
        elif len(given) == 1 and (_OF_A_FILE.search(used) or _OF_A_FOLDER.search(used)):
            exists = project.imports(module).of("os", "path.exists")
            edits += module.wrap([step], f"if {exists}({module.text(given[0])}):")
        else:
            continue
        yield Draft(f"Have {tear_down.title} remove only what is there", module, [*edits])


def with_what_it_removes(project: Project, test: Function) -> Iterator[Draft]:
    """It checks nothing, so empty ones will do. To pass over a removal would take its teeth."""
    module = test.module
    steps = [one for one in tree.body(test.node) if tree.call(one)]
    lines = [_making(project, test, tree.parts(one)[0]) for one in steps]
    checks = any(names.is_assertion(module, one) for one in tree.nodes(test.node))
    if steps and all(lines) and not checks and module.stands_alone(steps[0]):
        edit = module.before(steps[0], *lines, *[""] * (len(lines) > 1))
        yield Draft(f"Have {test.name} make what it removes", module, [edit])


def _making(project: Project, test: Function, called: Node) -> str:
    """A line that makes what this call removes. Empty if it is no plain removal."""
    module, imports = test.module, project.imports(test.module)
    name, given = callee(module, called), tree.arguments(called)
    own = module.member(test.node, name) or module.member(module.root, name)
    written = [callee(module, one) for one in names.calls_in(own)] if own else [name]
    used = [meaning(module, one) or one for one in written]
    is_folder, is_file = (any(map(one.search, used)) for one in (_OF_A_FOLDER, _OF_A_FILE))
    if not (is_folder or is_file) or len(given) > 1 or (own and not given):
        return ""
    if not given and tree.parts(called)[0].type != "attribute":
        return ""
    path = module.text(given[0] if given else tree.parts(tree.parts(called)[0])[0])
    if not given or _PATH.match(path):
        return f"{path}.mkdir(parents=True, exist_ok=True)" if is_folder else f"{path}.touch()"
    if is_folder:
        return f"{imports.of('os', 'makedirs')}({path}, exist_ok=True)"
    return f"{imports.of('pathlib', 'Path')}({path}).touch()"
