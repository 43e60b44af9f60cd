"""What a file imports, and how it would import one thing more."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.tree import IMPORTS, field, parts


class Import(NamedTuple):
    """One name of an import statement."""

    name: str  # by which the file knows it; `a.b` after `import a.b`, and `*` for all
    target: str  # dotted, and with leading dots if it is relative
    statement: Node


def imports_of(module: Module, scope: Node | None = None) -> Iterator[Import]:
    """Those of the module or a function, also under `try` and `if`."""
    pending = tree.statements(scope or module.root)[::-1]
    while pending:
        node = pending.pop()
        if node.type in IMPORTS:
            yield from _names(module, node)
        elif node.type.endswith(("try_statement", "if_statement", "_clause", "block")):
            pending += parts(node)[::-1]


def _names(module: Module, statement: Node) -> Iterator[Import]:
    origin = statement.child_by_field_name("module_name")
    prefix = module.text(origin) if origin else ""
    prefix += "." * bool(prefix.strip("."))
    if any(one.type == "wildcard_import" for one in parts(statement)):
        yield Import("*", prefix + "*", statement)
    for one in statement.children_by_field_name("name"):
        target = module.text(one.child_by_field_name("name") or one)
        name = module.text(one.child_by_field_name("alias") or one)
        yield Import(name, prefix + target, statement)


def spelled(module: Module, target: str) -> str | None:
    """How the file can already write something such as `unittest.mock.patch`."""
    found = []
    for name, known, _ in imports_of(module):
        if f"{target}.".startswith(f"{known}."):
            found.append(name + target[len(known) :])
        elif name == known and target.rpartition(".")[0] in ("", name.partition(".")[0]):
            # `import os.path` also gives `os`, though not each module of a package.
            found += [target] * (target.partition(".")[0] == name.partition(".")[0])
    return min(found, key=len, default=None)


def meaning(module: Module, written: str) -> str:
    """The full name of what the file writes so: `os.environ` for `environ`."""
    for name, target, _ in imports_of(module):
        if f"{written}.".startswith(f"{name}."):
            return target + written[len(name) :]
    return written


def uses_mock(module: Module) -> bool:
    return any("mock" in one.target.split(".") for one in imports_of(module))


class Imports:
    """Gives the file's spelling of each thing that a patch needs, and gathers the new imports."""

    def __init__(self, module: Module, *, has_backport: bool = False) -> None:
        """`has_backport`: the files beside it take `mock` from the package of that name."""
        self._module, self._has_backport = module, has_backport
        self._lines: set[str] = set()

    def of(self, origin: str, name: str = "") -> str:
        """For `import origin`, and then `origin.name`."""
        target = f"{origin}.{name}" if name else origin
        if known := self._known(target):
            return known
        if name and self._is_taken(origin) and not self._is_taken(name):
            return self.out_of(origin, name)
        self._lines.add(f"import {origin}")
        return target

    def out_of(self, origin: str, name: str) -> str:
        """For `from origin import name`. The name may go on, as in `mock.patch`."""
        first = name.partition(".")[0]
        if known := self._known(f"{origin}.{name}"):
            return known
        if name.startswith("mock."):
            homes = (one.target.rpartition(".")[0] for one in imports_of(self._module))
            if home := next((one for one in homes if one in ("mock", "unittest.mock")), None):
                return self.out_of(home, name.removeprefix("mock."))
            if self._has_backport:
                return self.of("mock", name.removeprefix("mock."))
        if self._is_taken(first):
            return self.of(origin, name)
        self._lines.add(f"from {origin} import {first}")
        return name

    def patcher(self, how: str, *given: str) -> str:
        """A call of `patch.dict` or `patch.object`."""
        return f"{self.out_of('unittest', 'mock.patch')}.{how}({', '.join(given)})"

    def add(self, line: str) -> None:
        self._lines.add(line)

    def used_in(self, edits: Sequence[Edit]) -> list[str]:
        """The new imports that these edits have a use for."""
        return [line for line in self._lines if any(self._needs(one, line) for one in edits)]

    def _needs(self, edit: Edit, line: str) -> bool:
        module, name = self._module, line.split()[-1]
        if not re.search(rf"(?<![\w.'\"]){re.escape(name)}[.(,)]", edit.text):
            return False
        function = module.function_at(module.syntax.line(edit.start))
        own = imports_of(module, function) if function else ()
        earlier = (one for one in own if one.statement.end_byte < edit.start)
        return all(one.name != name for one in (*imports_of(module), *earlier))

    def _is_taken(self, name: str) -> bool:
        module, first = self._module, name.partition(".")[0]
        is_imported = any(one.name == first for one in imports_of(module))
        return is_imported or bool(module.member(module.root, first))

    def _known(self, target: str) -> str | None:
        if not target.startswith("unittest.mock"):
            return spelled(self._module, target)
        found = (spelled(self._module, one) for one in (target, target.removeprefix("unittest.")))
        # `import unittest` does not load `mock`.
        loaded = any(one.name == "unittest.mock" for one in imports_of(self._module))
        usable = (one for one in found if one and (loaded or not one.startswith("unittest.")))
        return next(usable, None)

    @property
    def edits(self) -> list[Edit]:
        """Those that add the new imports. They go first among a patch's edits."""
        module, lines = self._module, sorted(_merged(self._lines), key=_order)
        if not lines:
            return []
        if leading := _leading(module):
            return [_place(module, leading, line) for line in lines]
        first = tree.body(module.root)[0]
        sections = groupby(lines, key=lambda line: _order(line)[0])
        spaced = [line for _, some in sections for line in (*some, "")]
        return [module.before(first, *spaced, *[""] * tree.is_definition(first))]


def _merged(lines: set[str]) -> Iterator[str]:
    """The imports, with one line for the names from one module."""
    for start, some in groupby(sorted(lines), key=lambda line: line.partition(" import ")[0]):
        given = [line.rpartition(" import ")[2] for line in some]
        yield f"{start} import {', '.join(given)}" if start.startswith("from ") else start


def _leading(module: Module) -> list[Node]:
    """The first run of imports."""
    found: list[Node] = []
    for one in tree.body(module.root):
        if one.type in IMPORTS:
            found.append(one)
        elif found or tree.is_definition(one):
            break
    return found


def _order(line: str) -> tuple[int, bool, str]:
    """Where isort would put it: the standard library, then pytest, then the rest."""
    keyword, origin = line.split()[:2]
    top = origin.partition(".")[0].rstrip(",")
    section = 1 if top in sys.stdlib_module_names else 2 if top in ("pytest", "mock") else 3
    return 0 if top == "__future__" else section, keyword == "from", origin.lower()


def _place(module: Module, leading: list[Node], line: str) -> Edit:
    if line.startswith("from ") and (joined := _joined(module, leading, line)):
        return joined
    own, orders = _order(line), {one: _order(module.text(one)) for one in leading}
    peers = [one for one in leading if orders[one][0] == own[0]]
    top = own[2].partition(".")[0]
    peers = [one for one in peers if orders[one][2].partition(".")[0] == top] or peers
    if earlier := [one for one in peers if orders[one] <= own]:
        return module.after(earlier[-1], line)
    if peers:
        return module.before(peers[0], line)
    is_one_section = len({order[0] for order in orders.values()}) == 1
    spaced = is_one_section or "\n\n" in module.between(leading[0].end_byte, leading[-1].end_byte)
    if earlier := [one for one in leading if orders[one] <= own]:
        return module.after(earlier[-1], *[""] * spaced, line)
    at = module.line_start(leading[0].start_byte)
    return module.insert(at, "", [line, *[""] * spaced])


def _joined(module: Module, leading: list[Node], line: str) -> Edit | None:
    """Adds the name to a one-line import from the same place."""
    _, origin, _, name = line.split(maxsplit=3)
    for one in leading:
        names, text = one.children_by_field_name("name"), module.text(one)
        is_from = one.type == "import_from_statement" and names and "\n" not in text
        if is_from and module.text(field(one, "module_name")) == origin and len(text + name) < 78:
            return Edit(names[-1].end_byte, names[-1].end_byte, f", {name}")
    return None
