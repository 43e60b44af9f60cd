"""For a test, or its tear-down, that removes what only other tests have made."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.imports import meaning
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import (
    Draft,
    Function,
    Project,
    callee,
    tests_in,
)

_OF_A_FILE = re.compile(r"^os\.remove$|\.unlink$")
_OF_A_FOLDER = re.compile(r"\.(?:rmdir|removedirs|rmtree)$")
_OF_THE_PROCESS = re.compile(r"(?:os\.)?environ|sys\.modules")
_PATH = re.compile(r"(?:pathlib\.)?Path\(")


class _KeyRemoval(NamedTuple):
    """A statement that fails if the key is missing."""

    holder: str
    lenient: Edit  # lets it pass then


def whether_or_not_it_is_there(test: Function) -> Iterator[Draft]:
    """It takes a key out to get a clean start, and so may other tests of its file."""
    module, own = test.module, dict(_lenient(test))
    tests = tests_in(module, module.root)
    if edits := [edit for one in tests for written, edit in _lenient(one) if written in own]:
        yield Draft(f"Have {test.name} remove only what is there", module, edits)


def _lenient(test: Function) -> Iterator[tuple[str, Edit]]:
    """Each removal above its first assertion, and the edit that lets it find nothing."""
    module = test.module
    for step in takewhile(lambda one: not names.is_assertion(module, one), tree.body(test.node)):
        if (found := _key_removal(module, step)) and _OF_THE_PROCESS.fullmatch(found.holder):
            yield module.text(step), found.lenient


def _key_removal(module: Module, step: Node) -> _KeyRemoval | None:
    """For `del a[b]` and `a.pop(b)`."""
    if step.type == "delete_statement" and (item := tree.parts(step)[0]).type == "subscript":
        holder, *keys = map(module.text, tree.parts(item))
        return _KeyRemoval(holder, module.replace(step, f"{holder}.pop({keys[0]}, None)"))
    if not (called := tree.call(step)) or len(given := tree.arguments(called)) != 1:
        return None
    name, end = callee(module, called), called.end_byte - 1
    if name.endswith(".pop") and given[0].type != "integer":
        return _KeyRemoval(name.removesuffix(".pop"), Edit(end, end, ", None"))
    return None


def _file_removal(module: Module, step: Node) -> str | None:
    """The path of the file or folder that it removes."""
    if not (called := tree.call(step)) or len(given := tree.arguments(called)) != 1:
        return None
    used = meaning(module, callee(module, called))
    return module.text(given[0]) if _OF_A_FILE.search(used) or _OF_A_FOLDER.search(used) else None


def in_a_tear_down(project: Project, tear_down: Function, line: int) -> Iterator[Draft]:
    """It clears away what only some tests make: at this line, and then also below it."""
    module, edits = tear_down.module, list[Edit]()
    steps = (one for one in tree.nodes(tear_down.node) if one.type.endswith("_statement"))
    for step in (one for one in steps if module.line(one) >= line and module.stands_alone(one)):
        if found := _key_removal(module, step):
            edits.append(found.lenient)
        elif path := _file_removal(module, step):
            exists = project.imports(module).of("os", "path.exists")
            edits += module.wrap([step], f"if {exists}({path}):")
        else:
            continue
        yield Draft(f"Have {tear_down.title} remove only what is there", module, [*edits])


def with_what_it_removes(project: Project, test: Function) -> Iterator[Draft]:
    """It checks nothing, so empty ones will do. If it passed over a removal, it could not fail."""
    module = test.module
    steps = [one for one in tree.body(test.node) if tree.call(one)]
    lines = [_making(project, test, tree.parts(one)[0]) for one in steps]
    checks = names.has_assertion(module, test.node)
    if steps and all(lines) and not checks and module.stands_alone(steps[0]):
        edit = module.before(steps[0], *lines, *[""] * (len(lines) > 1))
        yield Draft(f"Have {test.name} make what it removes", module, [edit])


def _making(project: Project, test: Function, called: Node) -> str:
    """A line that makes what this call removes. Empty if it is no plain removal."""
    module, imports = test.module, project.imports(test.module)
    name, given = callee(module, called), tree.arguments(called)
    own = module.member(test.node, name) or module.member(module.root, name)
    written = [callee(module, one) for one in names.calls_in(own)] if own else [name]
    used = [meaning(module, one) for one in written]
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
