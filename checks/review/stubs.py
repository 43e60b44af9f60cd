"""A fix that puts a stub in the place of what its test calls, and so tests the stub."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from flakewarden.checks.review.assertions import is_assertion
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.files import Found
from flakewarden.checks.review.imports import import_statements
from flakewarden.checks.review.outline import Definition, Outline

# What a test is right to take control of: clocks, generators and the machine.
_AMBIENT = re.compile(
    r"(?:get_?|utc_?|current_?)?(?:now|today|time\w*|date(?:time)?|clock)|monotonic\w*|sleep|delay"
    r"|perf_counter\w*|(?:set|clear)(?:Timeout|Interval)|u?rand\w*|choices?|shuffle|sample|uniform"
    r"|uuid\w*|token_\w+|get(?:env|cwd|pid|tempdir)|cwd|home\w*|expanduser|tmpdir|print|log|open",
    re.IGNORECASE,
)
_PATCHES = re.compile(r"(?:\w+\.)*(?:patch(?:\.object)?|setattr|stub|replace)")
_MAKES_A_MOCK = re.compile(r"(?:\w+\.)*(?:\w*Mock|create_autospec)|(?:jest|vi)\.fn\b.*|sinon\..+")
_ANSWERS = re.compile(r"\.mock(?:Return|Resolved|Rejected|Implementation)")
_MOCKS_A_MODULE = re.compile(r"(?:jest|vi)\.(?:mock|doMock|unstable_mockModule)")
_MOST_WORDS = 5


class _Stub(NamedTuple):
    owner: str  # in lower case; empty for a bare name
    name: str  # empty for all that the owner has


def stubbed(
    was: Found, now: Found, support: list[tuple[Outline | None, Outline]]
) -> Iterator[tuple[str, int, str]]:
    """Each new stub of what the test calls, by path and line.

    `support` has both versions of the changed files that hold fixtures, and no tests.
    """
    made_by = {c.text: c.parts[0] for c in now[1].code.walk() if c.kind == "assign"}
    called = {call.name for call in was[1].code.calls()}
    calls = defaultdict(list)
    for call in now[1].code.calls():
        if (
            call.name in called
            and not is_assertion(call)
            and not _AMBIENT.fullmatch(call.last_name)
        ):
            for stub in _stubs_for(call, made_by):
                calls[stub].append(call.name)
    before = [was, *((old, None) for old, _ in support if old)]
    known = {stub for outline, test in before for stub, _ in _stubs(outline, test)}
    for outline, test in [now, *((new, None) for _, new in support)]:
        for stub, code in _stubs(outline, test):
            # A bare name may have been imported from any owner.
            names = calls.get(stub) or calls.get(_Stub("", stub.name))
            if names and stub not in known:
                how = f"a stub now stands in for `{names[0]}`, which the test calls"
                yield outline.path, code.line, how


def _stubs(outline: Outline, test: Definition | None) -> Iterator[tuple[_Stub, Code]]:
    """Those that may be in place while this test runs."""
    functions = {code.function_name for code in outline.code}
    imports = [*import_statements(outline)]
    for code in outline.code:
        if code.kind not in ("call", "assign", "function"):
            continue
        holder = outline.round(code)
        if holder and (test is None or test.scope[: len(holder.scope)] != holder.scope):
            continue
        if code.kind == "call":
            yield from ((stub, code) for stub in _made_by(code, functions, imports))
        elif code.kind == "assign" and _is_fake(code.parts[0], functions):
            yield _named(code.text), code
        elif code.kind == "function" and test and code.text and not _is_method(code):
            yield _Stub("", code.text), code


def _made_by(call: Code, functions: set[str], imports: list[Code]) -> Iterator[_Stub]:
    name, given = call.name, list(call.arguments)
    if call.parts[0].kind == "call":  # as in `it.each(table)(title, body)`
        return
    if _MOCKS_A_MODULE.fullmatch(name) and given:
        for statement in imports:
            if any(one.kind == "string" and one.text == given[0].text for one in statement.walk()):
                assigned = (c.target for c in statement.walk() if c.target)
                inside = (c for each in (statement, *assigned) for c in each.walk())
                for word in (c.text for c in inside if c.kind == "name" and c.text != "require"):
                    yield from (_Stub("", word), _Stub(word.lower(), ""))
    elif name == "when" and given and given[0].kind == "call":  # Mockito's
        yield _named(given[0].name)
    elif call.last_name == "spyOn" or _PATCHES.fullmatch(name):
        count = 1 if given and given[0].kind == "string" else 2
        if len(given) < count or given[count - 1].kind != "string":
            return
        if call.last_name == "spyOn":
            is_fake = any(_ANSWERS.search(outer.name) for outer in call.above())
        else:
            value = call.option("new") or next(iter(given[count:]), None)
            is_fake = _is_fake(value, functions) if value else not call.option("wraps")
        if is_fake:
            yield _named(".".join(one.name or one.text for one in given[:count]))


def _named(dotted: str) -> _Stub:
    *owners, name = (word for word in f".{dotted}".split(".") if word != "prototype")
    return _Stub(owners[-1].lower(), name)


def _is_fake(value: Code, functions: set[str]) -> bool:
    """A saved value that is put back is none."""
    if value.kind == "call":
        return _MAKES_A_MOCK.fullmatch(value.name) is not None and not value.option("wraps")
    if value.kind == "name":
        return value.text in functions
    return value.kind == "function"


def _is_method(function: Code) -> bool:
    holder = next((outer for outer in function.above() if outer.kind != "block"), None)
    return holder is not None and holder.kind in ("class", "object")


def _stubs_for(call: Code, made_by: dict[str, Code]) -> Iterator[_Stub]:
    """Those that would answer the call. Its owner goes by its variable, or by what made that."""
    *owners, name = call.name.split(".")
    if not owners:
        yield _Stub("", name)
        return
    maker = made_by.get(owners[-1])
    words = (code.text for code in islice(maker.walk(), _MOST_WORDS)) if maker else ()
    for owner in filter(None, (owners[-1], *words)):
        yield from (_Stub(owner.lower(), name), _Stub(owner.lower(), ""))
