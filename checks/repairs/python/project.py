"""The project's Python files, and a patch to them that is still a list of edits."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.editing import Edit, overlap
from flakewarden.checks.repairs.python import subjects, tree
from flakewarden.checks.repairs.python.imports import Imports, imports_of
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.names import calls_in
from flakewarden.checks.semantic.form import DoesNotParse, TooLarge
from flakewarden.checks.semantic.python_syntax import python_syntax

_MOST_FILES_SEARCHED, _MOST_FILES_BESIDE = 2000, 40
_BACKPORT = re.compile(rb"(?m)^(?:import|from) mock\b")
_OWN_MOCK = re.compile(rb"unittest\.mock|from unittest import .*\bmock\b")
_USUAL_WIDTH = 88
_NEW_HOOK = re.compile(r"\s*def (?i:set_?up|tear_?down)\w*\(.*\):\n")
_TEST_CODE = re.compile(r"(?i)(?:^|/)(?:_*(?:unit)?test|conftest)|_tests?(?:/|\.py)")


def is_product(path: str) -> bool:
    return not _TEST_CODE.search(path)


class Function(NamedTuple):
    """A test, fixture or hook, with its file."""

    module: Module
    node: Node

    @property
    def name(self) -> str:
        return self.module.name(self.node)

    @property
    def title(self) -> str:
        """As a commit's subject names it."""
        if self.fixture:
            return f"the {self.name} fixture"
        is_hook = self.cls and not self.is_test
        return f"{self.module.name(self.cls)}.{self.name}" if self.cls and is_hook else self.name

    @property
    def cls(self) -> Node | None:
        return tree.around(self.node, tree.CLASS)

    @property
    def is_test(self) -> bool:
        return self.name.startswith("test") and self.fixture is None

    @property
    def is_async(self) -> bool:
        return self.node.children[0].type == "async"

    @property
    def is_generator(self) -> bool:
        return any(one.type == "yield" for one in tree.nodes(self.node))

    @property
    def is_autouse(self) -> bool:
        return bool(self.fixture and "autouse=True" in self.module.text(self.fixture))

    @property
    def takes_patchers(self) -> bool:
        """Whether a decorator of `mock` lasts for its body. Older ones end before a coroutine's."""
        return self.is_test and not self.is_async

    @property
    def fixture(self) -> Node | None:
        """The decorator that makes it one."""
        marks = tree.decorators(self.node)
        return next((one for one in marks if callee(self.module, one).endswith("fixture")), None)

    @property
    def scope(self) -> Node | None:
        """A fixture's argument that makes it outlive a test."""
        mark = self.fixture
        for one in tree.arguments(mark) if mark and mark.type == "call" else []:
            text = self.module.text(one)
            if text.startswith("scope") and "function" not in text:
                return one
        return None


def callee(module: Module, node: Node) -> str:
    """What a call or a decorator calls, as it is written."""
    return module.text(tree.parts(node)[0] if node.type == "call" else node)


def called_name(module: Module, node: Node) -> str:
    """The `c` of `a.b.c()`."""
    return callee(module, node).rpartition(".")[2]


def functions_in(module: Module, scope: Node) -> list[Function]:
    """Those of a class, or of a module and its classes."""
    inner = (functions_in(module, one) for one in tree.definitions(scope, tree.CLASS))
    found = [Function(module, one) for one in tree.definitions(scope)]
    found += [one for some in inner for one in some]
    return sorted(found, key=lambda one: one.node.start_byte)


def tests_in(module: Module, scope: Node) -> list[Function]:
    return [one for one in functions_in(module, scope) if one.is_test]


class Draft(NamedTuple):
    """Edits to one file, without the imports that they need."""

    summary: str
    module: Module
    edits: Sequence[Edit]
    imports: Sequence[str] = ()  # those that are wanted for their own sake


class Project:
    """The Python files of one commit. Each is parsed once, and gathers its new imports."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.module = cache(lambda path: Module.read(sources, path))
        self.imports = cache(lambda one: Imports(one, has_backport=self._has_backport(one.path)))
        self.is_foreign = cache(self._is_foreign)

    def _has_backport(self, path: str) -> bool:
        folder = posixpath.dirname(path)
        near = (one for one in self.sources.paths if posixpath.dirname(one) == folder)
        files = sorted(one for one in near if one.endswith(".py"))[:_MOST_FILES_BESIDE]
        texts = [self.sources.read(one) or b"" for one in files]
        return any(map(_BACKPORT.search, texts)) and not any(map(_OWN_MOCK.search, texts))

    def test(self, test: str) -> Function | None:
        """Its id may start from a folder below the repository's root."""
        file = TestId.parse(test).container
        paths = (file, *sorted(one for one in self.sources.paths if one.endswith(f"/{file}")))
        for module in filter(None, map(self.module, paths)):
            node = module.test(test)
            if node and any(map(module.stands_alone, tree.body(node)[:1])):
                return Function(module, node)
        return None

    def fixture(self, name: str, user: Function) -> Function | None:
        """The one that a test gets under this name."""
        return next((one for one in self.fixtures_at_hand(user) if one.name == name), None)

    def fixtures_at_hand(self, user: Function) -> Iterator[Function]:
        """All that it could ask for. One hides any later one of its name."""
        folders = PurePosixPath(user.module.path).parents
        shared = filter(None, (self.module(str(folder / "conftest.py")) for folder in folders))
        scopes = [(user.module, one) for one in user.module.lineage(user.cls)] if user.cls else []
        for module, scope in (*scopes, *((one, one.root) for one in (user.module, *shared))):
            found = (Function(module, node) for node in reversed(tree.definitions(scope)))
            yield from (one for one in found if one.fixture)

    def fixtures_of(self, user: Function) -> list[Function]:
        """Those that it asks for itself."""
        asked = user.module.parameters(user.node)
        return [*filter(None, (self.fixture(name, user) for name in asked))]

    def wide_fixtures(self, names: Iterable[str], user: Function) -> Iterator[Function]:
        """Those that outlive a test, among these and all that they ask for."""
        pending = list(names)
        for name in pending:
            if fixture := self.fixture(name, user):
                yield from [fixture] * bool(fixture.scope)
                asked = fixture.module.parameters(fixture.node)
                pending += [one for one in asked if one not in pending]

    def conftest(self, *paths: str) -> Module:
        """The one that reaches all these files, or an empty one in its place."""
        path = posixpath.join(posixpath.commonpath(map(posixpath.dirname, paths)), "conftest.py")
        return self.module(path) or Module(path, b"", python_syntax(b""))

    def is_hidden(self, path: str | None) -> bool:
        """Whether its package gives this module's name to something out of it."""
        file = PurePosixPath(path or "")
        package, name = self.module(str(file.parent / "__init__.py")), file.stem
        own = (f".{name}.{name}", f"{file.parent.name}.{name}.{name}")
        found = [*imports_of(package)] if package else []
        home = (
            self.module(path) if any(one.target.endswith(f".{name}.*") for one in found) else None
        )
        is_defined = bool(home and home.member(home.root, name))
        return is_defined or any(one.name == name and one.target.endswith(own) for one in found)

    def _is_foreign(self, name: str) -> bool:
        """Whether the project never defines or assigns this name, so that it is a library's."""
        word = re.escape(name)
        binding = re.compile(rf"(?:def|class) {word}\b|\b{word} *(?:[,:][^=\n(]*)?=(?!=)")
        return not any(binding.search(one.text(one.root)) for one in self.mentioning(name))

    def mentioning(self, text: str) -> Iterator[Module]:
        paths = sorted(path for path in self.sources.paths if path.endswith(".py"))
        for path in paths[:_MOST_FILES_SEARCHED]:
            if text.encode() in (self.sources.read(path) or b"") and (found := self.module(path)):
                yield found

    def candidate(self, victim: Function, *drafts: Draft) -> Candidate | None:
        """The drafts as one patch. None if they clash."""
        by_module: defaultdict[Module, list[Draft]] = defaultdict(list)
        for draft in drafts:
            by_module[draft.module].append(draft)
        files = {}
        for module, own in by_module.items():
            edits = _joined(own)
            lines = self.imports(module).used_in(edits)
            lines += [line for draft in own for line in draft.imports]
            if overlap(edits) or not (content := _patched(module, edits, lines)):
                return None
            files[module.path] = content
        return Candidate(subjects.joined([one.summary for one in drafts], victim.name), files)


def _joined(drafts: Iterable[Draft]) -> list[Edit]:
    edits: list[Edit] = []
    for draft in drafts:
        known = set(edits)
        for edit in (one for one in draft.edits if one not in known or one.text.isspace()):
            twin = next((one for one in edits if one in known and _is_same_hook(one, edit)), None)
            if twin:
                edits[edits.index(twin)] = _one_hook(twin, edit)
            else:
                edits.append(edit)
    return edits


def _is_same_hook(one: Edit, other: Edit) -> bool:
    """Whether both define the same hook at the same place."""
    first, second = (_NEW_HOOK.match(edit.text) for edit in (one, other))
    return bool(first and second and (one.start, first[0]) == (other.start, second[0]))


def _one_hook(one: Edit, other: Edit) -> Edit:
    lines = one.text.rstrip("\n").split("\n")
    more = [line for line in other.text.strip("\n").split("\n")[1:] if "super()." not in line]
    at = len(lines) - ("super().tear" in lines[-1])
    blanks = one.text[len(one.text.rstrip("\n")) :]
    return one._replace(text="\n".join([*lines[:at], *more, *lines[at:]]) + blanks)


def _patched(module: Module, edits: Sequence[Edit], lines: Sequence[str]) -> bytes | None:
    """The file with the edits and imports, if it differs, parses, and has no new double."""
    content = module.with_edits(edits)
    try:
        patched = Module(module.path, content, python_syntax(content))
    except (DoesNotParse, TooLarge):
        return None
    imports = Imports(patched)
    for line in lines:
        imports.add(line)
    content = patched.with_edits([*imports.edits, *_folds(module, patched)])
    return content if content != module.saved and _doubles(patched) <= _doubles(module) else None


def _folds(module: Module, patched: Module) -> Iterator[Edit]:
    """Breaks each new call that is wider than the file's own lines."""
    old = module.syntax.source.decode().split("\n")
    width, known = max(_USUAL_WIDTH, *map(len, old)), {line.strip() for line in old}
    for number, line in enumerate(patched.syntax.source.decode().split("\n"), 1):
        is_wide = len(line) > width and line.strip() not in known
        if not is_wide or not (statement := patched.statement_at(number)):
            continue
        calls = calls_in(statement)
        own = (one for one in calls if patched.line(one) == number and tree.arguments(one))
        called = next((one for one in own if line.rstrip(":").endswith(patched.text(one))), None)
        if called and not statement.type.startswith("assert"):
            given, margin = tree.field(called, "arguments"), patched.margin(statement)
            yield Edit(given.start_byte + 1, given.start_byte + 1, f"\n{margin}{patched.level}")
            yield Edit(given.end_byte - 1, given.end_byte - 1, f"\n{margin}")


def _doubles(module: Module) -> int:
    found = [(one.cls, one.name) for one in functions_in(module, module.root)]
    return len(found) - len(set(found))
