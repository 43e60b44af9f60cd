"""The tests that a file defines, and which of them an identity names."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from glob import escape
from posixpath import dirname

from flakewarden.checks.identity.ids import Notation, TestId, as_words, without_parameters
from flakewarden.checks.review.code import Code, constants
from flakewarden.checks.review.model import KnownTest
from flakewarden.checks.semantic.definers import DEFINER

_JAVA_TEST = re.compile(r"\w*Test|TestFactory|TestTemplate")
_HOOK = re.compile(
    r"(?:before|after)(?:each|all|class|method)?|(?:async)?(?:setup|teardown)(?:_?(?:method|class|test))?",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$]|\$[\w.#]+")


@dataclass(frozen=True, eq=False)
class Definition:
    """A test, or a group of tests."""

    scope: tuple[str, ...]  # as patterns: `*` stands for what is known only when it runs
    code: Code  # the function or class, or the call that defines it
    is_case: bool

    @property
    def body(self) -> list[str]:
        """Its spelling without its name."""
        parts = self.code.parts[2:] if self.code.kind == "call" else self.code.parts
        return [part.spelling for part in (*self.code.decorators, *parts)]


class Outline:
    def __init__(self, path: str, module: Code) -> None:
        self.path = path
        self.module = module
        self.code = list(module.walk())
        self.calls = [code for code in self.code if code.kind == "call"]
        self._found: dict[KnownTest, Definition | None] = {}
        self.definitions: dict[Code, Definition] = {}
        for code in self.code:
            if code.kind in ("call", "function", "class") and (found := self._definition(code)):
                self.definitions[code] = found

    @cached_property
    def constants(self) -> dict[str, Code]:
        return constants(self.module)

    @cached_property
    def helpers(self) -> dict[str, Code]:
        """The named functions that are not tests, nor inside one."""
        return {
            name: code
            for code in self.code
            if (name := code.function_name) and not self.in_case(code)
        }

    def called_helpers(self, test: Definition) -> list[Code]:
        names = dict.fromkeys(call.last_name for call in test.code.calls())
        return [self.helpers[name] for name in names if name in self.helpers]

    def resolved(self, code: Code) -> Code:
        return self.constants.get(code.text, code) if code.kind == "name" else code

    def round(self, code: Code) -> Definition | None:
        return next(
            (self.definitions[c] for c in (code, *code.above()) if c in self.definitions), None
        )

    def scope_of(self, code: Code) -> tuple[str, ...]:
        definition = self.round(code)
        return definition.scope if definition else ()

    def in_case(self, code: Code) -> bool:
        definition = self.round(code)
        return definition is not None and definition.is_case

    def find(self, test: KnownTest) -> Definition | None:
        if test not in self._found:
            self._found[test] = self._find(test)
        return self._found[test]

    def _find(self, test: KnownTest) -> Definition | None:
        cases = [each for each in self.definitions.values() if each.is_case]
        for title in titles_of(self.path, test):
            named = [case for case in cases if fnmatchcase(title, self.title(case))]
            if named:  # the most literal title fits best
                return max(named, key=lambda case: len(self.title(case).replace("*", "")))
        return None

    def title(self, definition: Definition) -> str:
        """A pattern for one of `titles_of` a test that it defines."""
        scope = definition.scope
        return " ".join(scope[-1:] if self.path.endswith(".java") else scope)

    def _definition(self, code: Code) -> Definition | None:
        named = _by_call(self.path, code) if code.kind == "call" else _by_name(self.path, code)
        if named is None:
            return None
        outer = self.round(code)
        if outer and outer.is_case and code.kind != "call":  # a stub inside a test
            return None
        return Definition((*(outer.scope if outer else ()), named[0]), code, named[1])


def titles_of(path: str, test: KnownTest) -> list[str]:
    """What the test's definition in this file may be called, the likelier first."""
    parts = TestId.parse(test.id)
    last = parts.title + parts.case
    if path.endswith(".java"):
        return re.split(r"[(\[]", last)[:1]
    if path.endswith(".go"):  # a subtest may be made where no name shows
        return [last.replace("/", " "), last.partition("/")[0]]
    test_id = without_parameters(test.id)
    title = as_words(test_id.partition(path.rpartition("/")[2])[2] or test_id)
    return [title.strip()]


def may_define(path: str, test: KnownTest) -> bool:
    """Whether the file may define the test, told from their names. A suite's may stand in front."""
    parts = TestId.parse(test.id)
    if path.endswith("_test.go"):  # a test keeps its identity in any file of its package
        folder = dirname(path)
        if test.file:
            return test.file.endswith(".go") and dirname(test.file) == folder
        is_gos = parts.notation is Notation.COLONS and parts.inner.startswith("Test")
        return is_gos and f"/{parts.container}".endswith(folder and f"/{folder}")
    if test.file:
        return test.file == path
    if path.endswith(".java"):
        name = parts.container.rpartition(":")[2].partition("$")[0].replace(".", "/")
        return f"/{path}".endswith(f"/{name}.java")
    # Behind a suite's name, a project takes the container's place.
    places = (parts.container, *parts.path[:1])
    return any(f"/{path}".endswith(f"/{place.rpartition(':')[2]}") for place in places)


def is_hook(function: Code) -> bool:
    """Whether it runs round every test in its scope."""
    call = function.parent if function.parent and function.parent.kind == "call" else None
    names = [function.text, *(each.last_name for each in function.decorators)]
    is_automatic = any(
        (value := each.option("autouse")) and value.text == "True" for each in function.decorators
    )
    return is_automatic or any(map(_HOOK.fullmatch, [call.last_name] if call else names))


def _by_name(path: str, code: Code) -> tuple[str, bool] | None:
    if code.kind == "class":
        return (code.text, False) if path.endswith((".py", ".java")) else None
    if path.endswith(".java"):
        is_test = any(_JAVA_TEST.fullmatch(each.last_name) for each in code.decorators)
    elif path.endswith(".py"):
        is_fixture = any(each.last_name == "fixture" for each in code.decorators)
        is_test = code.text.startswith("test") and not is_fixture
    else:
        is_test = path.endswith(".go") and code.text.startswith("Test") and code.text != "TestMain"
    return (code.text, True) if is_test else None


def _by_call(path: str, call: Code) -> tuple[str, bool] | None:
    arguments = call.arguments
    if not arguments or path.endswith((".py", ".java")):
        return None
    if path.endswith(".go"):
        is_subtest = call.last_name == "Run" and [a.kind for a in arguments[1:]] == ["function"]
        return (_pattern(arguments[0]).replace(" ", "_"), True) if is_subtest else None
    definer = DEFINER.fullmatch(call.name)
    if not definer or (call.parent and call.parent.kind == "call" and call.parent.parts[0] is call):
        return None  # the latter is the `each(table)` of `it.each(table)(title, body)`
    has_title = arguments[0].kind in ("string", "template")
    if not has_title and not any(argument.kind == "function" for argument in arguments[1:]):
        return None  # such as Playwright's `test.skip(condition, reason)`
    title = _pattern(arguments[0])
    if re.search(r"\.(?:each|for)\b", call.name):
        title = _PLACEHOLDER.sub("*", title)
    return title, not definer["group"]


def _pattern(title: Code) -> str:
    if title.kind == "template":
        return "".join(_pattern(part) for part in title.parts)
    return escape(as_words(title.text)) if title.kind == "string" else "*"
