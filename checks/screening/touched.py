"""Reads from git which tests a patch adds or edits. Comments, layout and a move are no edit."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from threading import Lock

from cachetools import LRUCache, cached

from flakewarden.checks.repository.git import Change, Git
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.files import read_version
from flakewarden.checks.review.outline import Definition, Outline, is_hook
from flakewarden.checks.review.paths import Kind, is_ours, kind_of

EVERY = "*"
_MOST_READ = 300  # files. In any further one, every test counts as touched
_HEADER_LINES = 40
_PARAMETERS = re.compile(r"\bdef\s+\w+\s*\(([^)]*)")
_RUST_TEST = re.compile(r"\s*#\[(?:\w+::)*(?:test|rstest|test_case)\b")
_RUST_FUNCTION = re.compile(r"\bfn\s+(\w+)")


@dataclass(frozen=True)
class Touched:
    """A test's definition that is new, or edited."""

    path: str
    title: str  # a pattern; EVERY in a file that cannot be read
    line: int
    digest: str  # of its code, and of what it uses of its file


def may_hold_tests(path: str) -> bool:
    is_rust = path.endswith(".rs") and is_ours(path)
    return is_rust or kind_of(path) is Kind.TEST


def version_of(touched: Sequence[Touched]) -> str:
    """The same for two heads whose new and edited tests are the same."""
    return _digest(*sorted(f"{one.path} {one.title} {one.digest}" for one in touched))


@cached(LRUCache(200_000, getsizeof=lambda found: len(found) + 1), lambda git, *ids: ids, Lock())
def touched_tests(git: Git, start: str, head: str) -> tuple[Touched, ...]:
    """Those of the head, which left its base at `start`."""
    changes = [one for one in git.changes(start, head) if may_hold_tests(one.path)]
    gone = {one.before for one in changes if not one.after}
    edits = [one for one in changes if one.after and one.after not in (one.before, *gone)]
    read = edits[:_MOST_READ]
    git.expect(blob for one in read for blob in (one.before, one.after))
    found = [test for change in read for test in _in_file(git, change)]
    return (*found, *(Touched(one.path, EVERY, 1, one.after or "") for one in edits[_MOST_READ:]))


def _in_file(git: Git, change: Change) -> Iterator[Touched]:
    path = change.path
    old, new = (git.blob(blob) if blob else b"" for blob in (change.before, change.after))
    before, after = _definitions(path, old), _definitions(path, new)
    if after is None:
        yield Touched(path, EVERY, 1, change.after or "")
        return
    known = {(one.title, one.digest) for one in before or ()}
    yield from (one for one in after if (one.title, one.digest) not in known)


def _definitions(path: str, source: bytes) -> list[Touched] | None:
    if path.endswith(".rs"):
        return list(_in_rust(path, source.decode(errors="replace")))
    version = read_version(path, Kind.TEST, source)
    if (outline := version.outline) is None:
        return None
    uses = _Uses(outline, version.text)
    definitions = outline.definitions.values()
    outer = {outline.round(one.code.parent) for one in definitions if one.code.parent}
    return [
        # A class with no test of its own may inherit some.
        Touched(path, outline.title(one) + " *" * (not one.is_case), one.code.line, uses.of(one))
        for one in definitions
        if one.is_case or (one not in outer and path.endswith(".py") and "Test" in one.scope[-1])
    ]


class _Uses:
    """What the tests of one file use of it: the hooks round them, and whatever they name."""

    def __init__(self, outline: Outline, text: str) -> None:
        self._lines = text.split("\n") if outline.path.endswith(".py") else []
        self._hooks: dict[tuple[str, ...], list[Code]] = defaultdict(list)
        self._named = {**dict(_imports(outline)), **outline.constants, **outline.helpers}
        for code in outline.code:
            if code.kind == "function" and is_hook(code) and not outline.in_case(code):
                self._hooks[outline.scope_of(code)].append(code)
        self._read: dict[Code, tuple[str, list[Code]]] = {}

    def of(self, test: Definition) -> str:
        scopes = (test.scope[:depth] for depth in range(len(test.scope) + 1))
        pending = [test.code, *(hook for scope in scopes for hook in self._hooks.get(scope, ()))]
        digests: dict[Code, str] = {}
        while pending:
            if (code := pending.pop()) not in digests:
                digests[code], used = self._of(code)
                pending += used
        return _digest(*sorted(digests.values()))

    def _of(self, code: Code) -> tuple[str, list[Code]]:
        if code not in self._read:
            fixtures = self._parameters(code)
            said = (part.text for part in code.walk() if self._may_name(part))
            names = {*fixtures, *said} & self._named.keys()
            self._read[code] = _digest(code.spelling, *fixtures), [self._named[n] for n in names]
        return self._read[code]

    def _may_name(self, part: Code) -> bool:
        """A string may name a fixture, and a member a method. Neither names an import."""
        named = self._named.get(part.text)
        return part.kind == "name" or bool(named and named.kind != "import")

    def _parameters(self, code: Code) -> list[str]:
        """`Code` has none, and pytest's ask for fixtures."""
        start = "\n".join(self._lines[code.line - 1 : code.line + _HEADER_LINES])
        found = code.kind == "function" and _PARAMETERS.search(re.sub("#.*", "", start))
        return re.findall(r"\w+", found[1]) if found else []


def _imports(outline: Outline) -> Iterator[tuple[str, Code]]:
    """Each name that Python imports, with where it comes from and not what comes with it."""
    for code in outline.module.parts if outline.path.endswith(".py") else ():
        if code.kind in ("import_statement", "import_from_statement"):
            source = code.parts[: code.kind == "import_from_statement"]
            for one in code.parts[len(source) :]:
                names = [part.text for part in one.walk() if part.kind == "name"] or ["*"]
                spelt = " ".join(part.spelling for part in (*source, one))
                yield names[-1 if one.kind == "aliased_import" else 0], Code("import", 1, spelt)


def _in_rust(path: str, source: str) -> Iterator[Touched]:
    """From each test's attribute to the line on which its braces balance."""
    start, code, depth = 0, list[str](), 0
    for number, line in enumerate(source.splitlines(), 1):
        if not (start or _RUST_TEST.match(line)):
            continue
        start, line = start or number, line.partition("//")[0]
        code, depth = [*code, *line.split()], depth + line.count("{") - line.count("}")
        if "}" in line and depth <= 0:
            if name := _RUST_FUNCTION.search(" ".join(code)):
                yield Touched(path, name[1], start, _digest("".join(code)))
            start, code, depth = 0, [], 0


def _digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
