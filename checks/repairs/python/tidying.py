"""A test that checks nothing, and only removes the files that others have made."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.imports import meaning
from flakewarden.checks.repairs.python.project import Draft, Function, Project, callee

_OF_A_FILE = re.compile(r"^os\.remove$|\.unlink$")
_OF_A_FOLDER = re.compile(r"\.(?:rmdir|removedirs|rmtree)$")
_PATH = re.compile(r"(?:pathlib\.)?Path\(")


def with_what_it_removes(project: Project, test: Function) -> Iterator[Draft]:
    """Empty files and folders will do. To pass over a removal would take the test's teeth."""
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
