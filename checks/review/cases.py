"""A fix that leaves its test's assertions as they were, and gives them less to check."""

import re
from collections import defaultdict
from collections.abc import Iterator

from flakewarden.checks.review.assertions import assertions, is_assertion
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.files import Found

_COLLECTIONS = re.compile(r"array|object|set|literal_value|\w*array_initializer")
_BUILDS = re.compile(r"(?:List|Set|Stream|Map)\.of|(?:Arrays\.)?asList")
_WRAPS = re.compile(
    r"composite_literal|array_creation_expression|header|\w*clause|expression_list|argument_list"
)
_NARROWS = re.compile(r"filter|i?slice|take\w*|limit|skip|subList|sample")
_OVER_ALL = re.compile(r"all|every|forEach")
_MOST_NAMES, _MOST_LOOPS = 200, 20


def thinned(was: Found, now: Found, *, may_pin: bool) -> Iterator[tuple[int, str]]:
    """`may_pin`: another file has changed, which could account for other values."""
    old, new = _Data(was), _Data(now)
    for holder, (size, code) in new.sizes.items():
        if holder in old.sizes and size < (had := old.sizes[holder][0]):
            yield code.line, f"the test's data is cut from {had:g} to {size:g}"
            return
    for before, after in zip(old.rounds, new.rounds, strict=False):
        if len(old.rounds) == len(new.rounds) and new.narrowings(after) > old.narrowings(before):
            yield after.line, "the test now goes through only a part of its data"
            return
    if may_pin or not _call_names(now) <= _call_names(was):
        return
    for holder, (values, code) in new.constants.items():
        if holder in old.constants and not old.constants[holder][0] <= values:
            yield code.line, "the test's data is changed, and the fix adds nothing that needs that"
            return


class _Data:
    """What a test is given: by itself, and by the constants and helpers of its file."""

    def __init__(self, found: Found) -> None:
        outline, test = found
        tables = (c for c in test.code.above() if c in outline.definitions)
        pending = [test.code, *(one for c in tables for one in (*c.decorators, *c.parts[:1]))]
        pending = [one for one in pending if one.kind != "block"]
        named = outline.constants | outline.helpers
        self.code: list[Code] = []
        seen: set[str] = set()
        while pending and len(seen) < _MOST_NAMES:
            self.code += (inside := [*pending.pop(0).walk()])
            for name in (c.text for c in inside if c.kind in ("name", "member")):
                if name in named and name not in seen:
                    seen.add(name)
                    pending.append(named[name])
        self._variables = {c.text: c.parts[0] for c in self.code if c.kind == "assign"}
        self._variables |= {name: named[name] for name in seen if name in outline.constants}
        # The header of each loop that checks something, in any spelling.
        self.rounds = [header for code in self.code if (header := _header_of(code))][:_MOST_LOOPS]
        self.sizes: dict[str, tuple[float, Code]] = {}
        for holder, size, code in self._sized():
            if size >= self.sizes.get(holder, (0, code))[0]:
                self.sizes[holder] = size, code
        self.constants = self._constants(test.code, outline.constants)

    def narrowings(self, header: Code) -> int:
        """How many slices and filters its items have been through. Having none counts as one."""
        found, pending = 0, [header]
        seen: set[str] = set()
        while pending:
            for code in pending.pop().walk(not_into="function"):
                is_cut = code.kind in ("slice", "slice_expression", "if_clause")
                found += is_cut or (code.kind == "member" and bool(_NARROWS.fullmatch(code.text)))
                found += code.kind == "call" and code.name in ("filter", "islice")
                if code.kind == "name" and code.text in self._variables and code.text not in seen:
                    seen.add(code.text)
                    pending.append(self._variables[code.text])
        return found + any(map(self._is_empty, header.parts[-1:]))

    def _is_empty(self, items: Code) -> bool:
        """A variable that is named anywhere else may be filled there."""
        uses = sum(code.kind == "name" and code.text == items.text for code in self.code)
        return _size(self._variables.get(items.text, items) if uses == 1 else items) == 0

    def _sized(self) -> Iterator[tuple[str, float, Code]]:
        for code in self.code:
            if (size := _size(code)) is not None and (holder := _holder(code)):
                yield holder, size, code
        for number, header in enumerate(self.rounds):
            values = (
                self._variables.get(c.text, c) if c.kind == "name" else c for c in header.walk()
            )
            counts = [value.number for value in values if value.number is not None]
            if counts and not any(_size(code) for code in header.walk()):
                yield f"loop {number} of {len(self.rounds)}", max(counts), header

    def _constants(self, test: Code, shared: dict[str, Code]) -> dict[str, tuple[set[str], Code]]:
        """The literals of each table of cases, and of each constant that an assertion compares.

        Other inputs may change, as a date does that is moved away from the year's end.
        """
        holders: dict[str, list[Code]] = defaultdict(list)
        for name in dict.fromkeys(one.text for header in self.rounds for one in header.walk()):
            if (value := self._variables.get(name)) and any(map(_size, value.walk())):
                holders[name].append(value)
        for side in (side for check in assertions(test) for side in check.sides):
            if side.kind == "name" and side.text in shared:
                holders[side.text].append(shared[side.text])
        for code in self.code:
            if code.kind == "call" and _is_table(code):
                holders[code.name] += (self._variables.get(p.text, p) for p in code.parts[1:])
        return {
            holder: ({c.text for v in values for c in v.walk() if _is_literal(c)}, values[0])
            for holder, values in holders.items()
            if values
        }


def _call_names(found: Found) -> set[str]:
    return {call.name for call in found[0].calls}


def _is_literal(code: Code) -> bool:
    return code.kind in ("string", "number", "constant")


def _is_table(call: Code) -> bool:
    is_named = re.fullmatch(r"parametrize|expand|each|for|\w+Source", call.last_name)
    return bool(is_named) and call.parts[0].kind != "call"


def _header_of(code: Code) -> Code | None:
    if code.kind == "loop":
        checks = any(map(is_assertion, code.parts[1].walk()))
        return code.parts[0] if checks and code.parts[0].kind == "header" else None
    if code.kind == "call" and _OVER_ALL.fullmatch(code.last_name):
        return code if any(map(is_assertion, (*code.walk(), *code.above()))) else None
    return None


def _size(code: Code) -> int | None:
    if code.kind == "call":
        return len(code.arguments) if _BUILDS.fullmatch(code.name) else None
    return len(code.parts) if _COLLECTIONS.fullmatch(code.kind) else None


def _holder(collection: Code) -> str:
    """A name for its place, which both versions share. Empty for an expected value or a row."""
    inner = collection
    for outer in collection.above():
        if outer.kind in ("assign", "pair") and _size(outer.parent or outer) is None:
            return outer.text
        if outer.kind == "call" and _size(outer) is None:
            return "" if is_assertion(outer) else f"{outer.name} {outer.parts.index(inner)}"
        if outer.kind == "loop":
            return "loop"
        if outer.kind == "return":
            return f"return {outer.function and outer.function.function_name}"
        if not _WRAPS.fullmatch(outer.kind):
            break
        inner = outer
    return ""
