"""Puts lines of one test into another, with the imports and fixtures that they need."""

import builtins
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import counterparts, guards, hooks, marks, names, tree
from flakewarden.checks.repairs.python.helpers import Helper
from flakewarden.checks.repairs.python.imports import Import, imports_of
from flakewarden.checks.repairs.python.inlining import inlined
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, Function, Project, functions_in
from flakewarden.checks.repairs.python.slices import Slice, changes, height, sliced

_MOST_LINES = 12  # more would want a helper of its own, and a name for it
_MORE_FOR_EACH = 3  # further slice


@dataclass
class Borrowing:
    """The set-up that a test is being given."""

    project: Project
    user: Function
    lines: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    mocks: list[str] = field(default_factory=list)  # the parameters that those decorators fill
    after: Node | None = None  # the last of the test's own first statements that serve as well
    bound: set[str] = field(default_factory=set)
    edits: list[Edit] = field(default_factory=list)  # that make the helpers which it calls
    pieces: int = 0

    def call(self, helper: Helper, source: Function, only_if: str | None = None) -> bool:
        """Adds a call of a helper that is made from the source's lines."""
        self.edits += helper.edits
        self._add([helper.call], only_if)
        return all(self._ask(name, source) for name in helper.fixtures) and self._decorate(source)

    def _add(self, lines: list[str], only_if: str | None) -> None:
        self.lines += [f"if {only_if}:", *hooks.deeper(lines)] if only_if and lines else lines
        self.pieces += 1

    def take(self, piece: Slice, source: Function | None, only_if: str | None = None) -> bool:
        """Adds a slice of a function, or of a module. False if it cannot stand here."""
        piece = replace(piece, steps=[*piece.steps], edits=[*piece.edits])
        self._skip_what_it_has(piece)
        module, code = piece.module, [*piece.code()]
        wanted = names.read(self.user.module, self.user.node)
        wanted -= names.locals_of(self.user.module, self.user.node)
        self.bound |= names.bound(module, *code)
        if source and not self._is_kin(source):
            piece.edits += self._as_locals(source, code)
        free = names.read(module, *code) - self.bound - {*dir(builtins), "__file__", "self"}
        is_async = any(one.type == "await" for some in code for one in tree.nodes(some))
        if is_async and not self.user.is_async:
            return False
        if not all(self._provide(name, module, source) for name in sorted(free)):
            return False
        if source and not self._decorate(source):
            return False
        # A global stays one where other code of the file reads it, or it is set only at times.
        kept = names.declared_global(module, source.node) if source else set()
        kept &= names.bound(module, *code)
        kept = kept if only_if else kept & self._read_by_helpers
        if (lines := piece.lines(wanted | kept)) is None:
            return False
        if kept := kept - names.declared_global(self.user.module, self.user.node):
            self.lines.insert(0, f"global {', '.join(sorted(kept))}")
        self._add(lines + (self._tear_down(piece, source) if source else []), only_if)
        return True

    def _tear_down(self, piece: Slice, hook: Function) -> list[str]:
        """What undoes a slice of another class's set-up comes along with it."""
        module, user, lines = hook.module, self.user, []
        for called in [] if self._is_kin(hook) else counterparts.undoing(piece, hook):
            function, *given = (
                "".join(hooks.lines_of(module, one, self._as_locals(hook, [called])) or ())
                for one in (tree.parts(called)[0], *tree.arguments(called))
            )
            free = names.read(module, called) - self.bound - {*dir(builtins)}
            if not all(self._provide(name, module, hook) for name in sorted(free)):
                continue
            call = f"{function}({', '.join(given)})"
            if register := guards.registrar(user):
                lines.append(f"{register}({', '.join((function, *given))})")
            elif guards.takes_fixtures(user):
                self.fixtures.append("request")
                lines.append(f"request.addfinalizer({f'lambda: {call}' if given else function})")
            elif user.name in hooks.TEAR_DOWN and not names.read(module, called) & self.bound:
                self.edits.append(hooks.to_tear_down(user, [call]))
        return lines

    def _as_locals(self, source: Function, code: Sequence[Node]) -> list[Edit]:
        """For the attributes that only the source's class has."""
        module = source.module
        found = (one for some in code for one in names.mentions(module, some))
        return [
            module.replace(node, name.removeprefix("self."))
            for name, node in found
            if name.startswith("self.") and name not in self._attributes
        ]

    @property
    def _read_by_helpers(self) -> set[str]:
        module = self.user.module
        found = functions_in(module, module.root)
        return names.read(module, *(one.node for one in found if not one.is_test))

    def _skip_what_it_has(self, piece: Slice) -> None:
        module = self.user.module
        for own in [] if self.lines or self.after else tree.body(self.user.node):
            if len(piece.steps) < 2 or module.text(own) != piece.module.text(piece.steps[0]):
                break
            self.bound |= names.bound(module, own)
            self.after = own
            del piece.steps[0]

    def _provide(self, name: str, home: Module, source: Function | None) -> bool:
        user = self.user
        if name.startswith("self."):
            is_there = name in self._attributes or (source and self._is_kin(source))
            return bool(is_there or (source and self._of_its_class(name, source)))
        if source and name in home.parameters(source.node):
            return self._ask(name, source)
        if home is user.module:
            return True
        known = {one.name.partition(".")[0] for one in imports_of(user.module)}
        if name in known | names.bound(user.module, *_top(user.module)):
            return True
        for one in imports_of(home):
            if name == one.name.partition(".")[0] and (line := import_line(one, home, user.module)):
                self.imports.append(line)
                return True
        return self._constant(name, home)

    @property
    def _classes(self) -> list[Node]:
        return self.user.module.lineage(self.user.cls) if self.user.cls else []

    @property
    def _attributes(self) -> set[str]:
        return names.used(self.user.module, *self._classes)

    def _is_kin(self, source: Function) -> bool:
        return source.module is self.user.module and source.cls in self._classes

    def _of_its_class(self, name: str, source: Function) -> bool:
        """What another class's set-up builds becomes a local."""
        module = source.module
        hook = source.cls and module.member(source.cls, *hooks.PER_TEST, *hooks.PER_CLASS)
        steps = tree.body(hook) if hook and hook != source.node else []
        goals = [one for one in steps if name in changes(module, one)]
        return bool(
            hook and goals and self.take(sliced(module, hook, goals), Function(module, hook))
        )

    def _constant(self, name: str, home: Module) -> bool:
        """Another file's constant becomes a local."""
        found = [
            one for one in _top(home) if name in names.bound(home, one) and tree.assignment(one)
        ]
        if len(found) != 1 or not (lines := hooks.lines_of(home, found[0])):
            return False
        self.bound.add(name)
        free = names.read(home, found[0]) - self.bound - {*dir(builtins), "__file__"}
        is_provided = all(self._provide(one, home, None) for one in sorted(free))
        self.lines += lines
        return is_provided

    def _ask(self, name: str, source: Function) -> bool:
        user = self.user
        if name in user.module.parameters(user.node) or name in marks.mocks(source).values():
            return True
        if value := marks.first_case(source, name):
            self.lines.append(f"{name} = {source.module.text(value)}")
            return tree.is_constant(value) and "\n" not in self.lines[-1]
        self.fixtures.append(name)
        is_same = self.project.fixture(name, source) == self.project.fixture(name, user)
        return is_same and guards.takes_fixtures(user)

    def _decorate(self, source: Function) -> bool:
        """What the source runs under, such as a mock of the network, the lines need too."""
        theirs, own = marks.patches(source), marks.patches(self.user)
        missing = [mark for mark in theirs if mark not in own and mark not in self.marks]
        if not missing:
            return True
        if own or self.marks or source.module is not self.user.module or "\n" in "".join(missing):
            return False
        self.marks, self.mocks = missing, [*marks.mocks(source).values()]
        return True

    def draft(self, summary: str) -> Draft | None:
        module, node = self.user.module, self.user.node
        self.lines = inlined(self.lines, names.read(module, node))
        if not 0 < height(self.lines) <= _MOST_LINES + _MORE_FOR_EACH * (self.pieces - 1):
            return None
        edits, first = [*self.edits, module.decorate(node, *self.marks)], tree.body(node)[0]
        if self.mocks and len(module.parameters(node)) > bool(self.user.cls):
            return None
        edits += module.add_parameters(node, *self.mocks, *dict.fromkeys(self.fixtures))
        edits.append(self._placed(first))
        return Draft(summary, module, edits, self.imports) if module.stands_alone(first) else None

    def _placed(self, first: Node) -> Edit:
        module = self.user.module
        is_base = counterparts.calls_base_hook(module, first)
        if self.after or is_base or first.type == "global_statement":
            return module.after(self.after or first, *self.lines)
        header, *inner = self.lines
        is_same_block = header.startswith("with ") and module.text(first).startswith(f"{header}\n")
        if is_same_block and all(line.startswith("    ") for line in filter(None, inner)):
            return module.before(tree.body(first)[0], *(line[4:] for line in inner), "")
        return module.before(first, *self.lines, *[""] * (len(self.lines) > 1))


def _top(module: Module) -> list[Node]:
    found = tree.body(module.root)
    names_only = (one.child_by_field_name("name") for one in map(tree.undecorated, found))
    return [*(one for one in found if tree.assignment(one)), *filter(None, names_only)]


def import_line(found: Import, home: Module, user: Module) -> str | None:
    """An import of one file, as a line for another."""
    if found.target.startswith(".") and posixpath.dirname(home.path) != posixpath.dirname(
        user.path
    ):
        return None
    if origin := found.statement.child_by_field_name("module_name"):
        last = found.target.rpartition(".")[2]
        alias = f" as {found.name}" * (found.name != last)
        return f"from {home.text(origin)} import {last}{alias}"
    return f"import {found.target}" + f" as {found.name}" * (found.name != found.target)
