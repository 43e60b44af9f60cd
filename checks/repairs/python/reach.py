"""How a test's file writes a piece of state that lives elsewhere."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from flakewarden.checks.diagnosis.tracing.state_clues import PythonClues, Step
from flakewarden.checks.repairs.python import names
from flakewarden.checks.repairs.python.imports import Imports, imports_of
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.tree import CLASS, around

_MANGLED = re.compile(r"_[A-Za-z]\w*?__\w*(?<!__)")  # private to its class


@dataclass(frozen=True)
class Reach:
    """The way to the state from one place in a file."""

    module: Module
    imports: Imports
    clues: PythonClues
    function: Node | None = None  # whose own imports and parameters count too
    is_hidden: bool = False  # the name of the state's module is taken by one of its members
    foreign: frozenset[str] = frozenset()  # the private names on the way that are a library's
    pries: bool = False  # it writes those too, and mangled ones

    @property
    def is_own(self) -> bool:
        """Whether the state is a global of this very file, or is held by one."""
        return self.clues.module_file == self.module.path

    def to(self, path: Sequence[Step]) -> str | None:
        """Code for what is at this path below the state's module or fixture."""
        is_private = any(
            step.name in self.foreign or _MANGLED.fullmatch(step.name) for step in path
        )
        if not all(map(_can_be_written, path)) or (is_private and not self.pries):
            return None
        if not self.clues.module:
            asked = self.module.parameters(self.function) if self.function else []
            fixture = self.clues.fixture
            return fixture.name + self._steps(path) if fixture and fixture.name in asked else None
        is_below = len(path) > 2 or (len(path) == 2 and self.clues.change == "mutated")
        if self.is_own and is_below and path[0].name == self._own_class:
            return "self" + self._steps(path[1:])
        if self.is_own:
            return self._steps(path)[1:] or None
        if not path:
            return self._home()
        if len(self.clues.path) == 1 and self.clues.change == "rebound":
            return self._home() + self._steps(path)  # an imported name keeps the old value
        return self._member(path[0].name) + self._steps(path[1:])

    @property
    def _variables(self) -> set[str]:
        return names.used(self.module, self.module.root)

    @property
    def _own_class(self) -> str | None:
        cls = self.function and around(self.function, CLASS)
        return self.module.name(cls) if cls else None

    def key(self, step: Step) -> str:
        """An attribute's name or an item's key, as a literal in the file's quotes."""
        if step.by == "attribute":
            return self.module.string(step.name)
        is_plain = step.name.startswith("'") and "\\" not in step.name
        return self.module.string(step.name[1:-1]) if is_plain else step.name

    def literal(self, written: str) -> str:
        """A `repr` in the file's quotes."""
        is_plain = '"' not in written and "\\" not in written
        return written.replace("'", self.module.quote) if is_plain else written

    def _steps(self, path: Sequence[Step]) -> str:
        return "".join(
            f".{step.name}" if step.by == "attribute" else f"[{self.key(step)}]" for step in path
        )

    def _member(self, name: str) -> str:
        home = self.clues.module
        package = home.partition(".")[0]
        found = [] if self.is_hidden else [*filter(None, [self._imported(f"{home}.{name}")])]
        # The package may hand it on under a shorter name.
        for known, target in self._known():
            is_near = target.startswith(".") or target.partition(".")[0] == package
            if is_near and target.endswith(f".{name}"):
                found.append(known)
            elif known == "*" and is_near and name in self._variables:
                found.append(name)
            elif target == package and f"{known}.{name}" in self.module.text(self.module.root):
                found.append(f"{known}.{name}")
        if found:
            return min(found, key=len)
        if names.is_of_a_class(name):
            return self.imports.out_of(home, name)
        return f"{self._home()}.{name}"

    def _home(self) -> str:
        home = self.clues.module
        if self.is_hidden:
            return (
                f"{self.imports.out_of('importlib', 'import_module')}({self.module.string(home)})"
            )
        return self._imported(home) or self._new(home)

    def _known(self) -> list[tuple[str, str]]:
        own = imports_of(self.module, self.function) if self.function else ()
        return [(one.name, one.target) for one in (*own, *imports_of(self.module))]

    def _imported(self, dotted: str) -> str | None:
        found = []
        for name, target in self._known():
            start = f".{dotted}.".find(f".{target.lstrip('.')}.")
            if start == 0 or (start > 0 and target.startswith(".")):
                found.append(name + dotted[start + len(target.lstrip(".")) :])
        return min(found, key=len, default=None)

    def _new(self, dotted: str) -> str:
        package, _, name = dotted.rpartition(".")
        is_free = name not in self._variables | {one for one, _ in self._known()}
        if package and is_free:
            return self.imports.out_of(package, name)
        return self.imports.of(dotted)


def _can_be_written(step: Step) -> bool:
    if step.by == "attribute":
        return step.name.isidentifier()
    return step.by == "item" and bool(step.name) and step.name.isprintable()
