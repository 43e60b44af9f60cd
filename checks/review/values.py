"""Where the values that an assertion compares come from, as far as its own function shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256

from flakewarden.checks.review.assertions import is_assertion
from flakewarden.checks.review.code import Code

_CONSTANT = re.compile(r"true|false|none|null|nil|undefined", re.IGNORECASE)
# These calls give back what they are given, or a part of it, and change nothing.
_COPIES = re.compile(
    r"list|tuple|dict|(?:copy\.)?(?:deep)?copy|structuredClone|Array\.from|(?:slices|maps)\.Clone"
    r"|(?:List|Set|Map)\.(?:of|copyOf)"
)
_MEASURES = re.compile(r"len|type|bool|round")
_PARTS = re.compile(r"date|keys|size|length|[Yy]ear|[Mm]onth|[Dd]ay|get(?:[A-Z]\w*)?|slice")
_EDITS = re.compile(
    r"update|extend|append|insert|push|unshift|splice|put(?:All)?|add(?:All)?|set(?:default)?"
    r"|clear|pop|shift|remove|discard|delete|fill"
)
_LOGS = re.compile(r"print|(?:console|log|logger|logging|fmt)\.\w+|t\.(?:Logf?|Helper)")
_INDEXES = ("subscript", "index", "index_expression", "array_access", "slice_expression")
_STEPS = (
    "update",
    "augmented_assignment_expression",
    "update_expression",
    "inc_statement",
    "dec_statement",
)
_BRANCHES = re.compile(r"if|loop|catch|function|\w*case\w*")
_SCALARS = ("number", "string", "constant", "name", "unary_operator", "unary_expression")
_DEEPEST = 60


@dataclass(frozen=True)
class Value:
    code: Code  # the expression that gives it, behind any variables
    key: str  # the same for two that are computed alike
    is_literal: bool = False
    wholes: frozenset[str] = frozenset()  # the keys of the values that it is a part of
    sure: bool = True  # False if only some runs assign it


def path_of(code: Code) -> tuple[str, ...]:
    """`a`, `b` and `0` for `a.b[0]` or its length. Empty for what is no variable or part of one."""
    if code.kind == "name":
        return (code.text,)
    if code.kind == "member" or code.kind in _INDEXES:
        start = path_of(code.parts[0])
        return start and (*start, code.text or code.parts[-1].text)
    return path_of(code.arguments[0]) if _is_pure(code) and len(code.arguments) == 1 else ()


def _is_pure(code: Code) -> bool:
    return code.kind == "call" and any(p.fullmatch(code.name) for p in (_COPIES, _MEASURES))


def _whole_of(code: Code) -> Code | None:
    if code.kind == "member" or code.kind in _INDEXES:
        return code.parts[0]
    if code.kind == "call" and code.parts[0].kind == "member" and _PARTS.fullmatch(code.last_name):
        return code.parts[0].parts[0]
    is_measure = code.kind == "call" and _MEASURES.fullmatch(code.name) and code.arguments
    return code.arguments[0] if is_measure else None


class Flow:
    """The assignments and calls of one test or helper, in their order."""

    def __init__(self, body: Code, own: frozenset[str] = frozenset()) -> None:
        """`own` has variables that are known to be the function's, and no shared state."""
        self._own = own
        self._order = {code: number for number, code in enumerate(body.walk())}
        self._values: dict[Code, Value] = {}
        self._names: dict[str, list[Code]] = {}
        self._writes: dict[str, list[tuple[Code, Code, Code]]] = {}  # statement, target, value
        self._acts = [code for code in self._order if _is_act(code)]
        for code in self._order:
            if code.kind == "name":
                self._names.setdefault(code.text, []).append(code)
            for target, value in _assigned(code):
                self._writes.setdefault(path_of(target)[0], []).append((code, target, value))

    @property
    def results(self) -> frozenset[str]:
        """The variables that it gives the result of a call."""
        writes = (write for each in self._writes.values() for write in each)
        return frozenset(to.text for _, to, v in writes if (to.kind, v.kind) == ("name", "call"))

    def value(self, code: Code, depth: int = 0) -> Value:
        if depth > _DEEPEST or code not in self._order:
            return _unknown(code)
        if code not in self._values:
            read = self._variable if code.kind == "name" else self._expression
            self._values[code] = read(code, depth + 1)
        return self._values[code]

    def is_quiet(self, start: Code, end: Code, *but: Code) -> bool:
        """Whether nothing is called between the two that could change a value."""
        own = {code for each in (start, *but) for code in each.walk()}
        first, last = self._order[start], self._order[end]
        return not any(first < self._order[act] < last and act not in own for act in self._acts)

    def written_into(self, side: Code) -> Iterator[tuple[Code, Value]]:
        """The assignments to it, or to a part of it, that nothing can undo before it is read."""
        path = path_of(side)
        for statement, target, value in self._before(side, path[0]) if path else ():
            written = path_of(target)
            overlaps = written[: len(path)] == path[: len(written)]
            if not overlaps or len(written) < 2:
                continue
            if self.is_quiet(statement, side) and not self._is_deleted(statement, side):
                yield statement, self.value(value)

    def edits(self, side: Code) -> Iterator[Code]:
        """The statements that add to or take from a result, with no call left before it is read."""
        path = path_of(side)
        for call in self._acts if path and path[0] in self._own else ():
            if call.kind != "call" or call.parent is None or call.parent.kind != "block":
                continue
            if call.name == "Object.assign":
                edited = call.arguments[:1]
            else:
                edited = call.parts[0].parts if _EDITS.fullmatch(call.last_name) else ()
            is_before = self._order[call] < self._order[side]
            if is_before and path in map(path_of, edited) and self.is_quiet(call, side):
                yield call

    def _is_deleted(self, since: Code, side: Code) -> bool:
        """Whether a later statement of the same block deletes the very part that is read."""
        block = next((one for one in since.above() if one.kind == "block"), None)
        first, last = self._order[since], self._order[side]
        return any(
            step.kind == "delete_statement" and step.parts[0].spelling == side.spelling
            for step in (block.parts if block else ())
            if first < self._order.get(step, last) < last
        )

    def _before(self, use: Code, name: str) -> list[tuple[Code, Code, Code]]:
        round_it = set(use.above())
        return [
            write
            for write in self._writes.get(name, ())
            if self._order[write[0]] < self._order[use]
            and write[0] not in round_it
            and write[0].function in round_it
        ]

    def _expression(self, code: Code, depth: int) -> Value:
        if code.kind == "call" and _COPIES.fullmatch(code.name) and len(code.parts) == 2:
            return replace(self.value(code.parts[1], depth), code=code)
        if code.kind == "call" and code.last_name in ("copy", "clone") and len(code.parts) == 1:
            return replace(self.value((code.parts[0].parts or code.parts)[0], depth), code=code)
        parts = [self.value(part, depth) for part in code.parts]
        given = parts[1:] if _is_pure(code) or code.kind == "composite_literal" else parts
        is_literal = code.kind != "function" and all(part.is_literal for part in given)
        whole = self.value(inner, depth) if (inner := _whole_of(code)) else None
        key = sha256(repr((code.kind, code.text, [part.key for part in parts])).encode())
        wholes = whole.wholes | {whole.key} if whole else frozenset()
        return Value(code, key.hexdigest(), is_literal, wholes, all(part.sure for part in parts))

    def _variable(self, use: Code, depth: int) -> Value:
        if _CONSTANT.fullmatch(use.text):
            return Value(use, use.text, is_literal=True)
        writes = [write for write in self._before(use, use.text) if write[1].kind == "name"]
        if not writes:
            return _unknown(use)
        statement, _, given = writes[-1]
        value = self.value(given, depth)
        earlier = [self.value(write[2], depth) for write in writes[:-1]]
        if self._may_change(statement, use, value, is_own=bool(earlier) or use.text in self._own):
            return _unknown(use)
        round_it = set(use.above())
        branches = [c for c in statement.above() if c.parent and c not in round_it]
        if not any(_BRANCHES.fullmatch(c.kind) or c.kind == "block" for c in branches):
            return value
        if value.is_literal and any(each.is_literal for each in earlier):
            return _unknown(use)  # a flag, which the branch sets
        guards = (code for c in branches if c.kind == "if" for code in c.parts[0].walk())
        return replace(value, sure=any(code.text == use.text for code in guards))

    def _may_change(self, statement: Code, use: Code, value: Value, *, is_own: bool) -> bool:
        """Whether the variable may be read with another value than this statement gave it."""
        round_it = set(use.above())
        first, last = self._order[statement], self._order[use]
        others = [name for name in self._names[use.text] if name is not use]
        stepped = [n for n in others if n.parent and _changes(n.parent, n)]
        if any(first < self._order[name] < last for name in stepped):
            return True
        if not value.is_literal or self.is_quiet(statement, use):
            return False
        # What was called since may fill it: through a callback, or as state that is shared.
        changes = [*stepped, *(write[0] for write in self._writes[use.text])]
        in_callback = any(code.function not in round_it for code in changes)
        return in_callback or not is_own or value.code.kind not in _SCALARS


def _unknown(code: Code) -> Value:
    return Value(code, code.spelling)


def _changes(code: Code, name: Code) -> bool:
    if code.kind in _STEPS:
        return code.parts[0] is name and code.target is None
    return code.kind == "unary_expression" and code.parts[0].kind == "&"


def _is_act(code: Code) -> bool:
    if code.kind == "unary_expression":
        return code.parts[0].kind == "<-"
    if code.kind != "call" or _is_pure(code) or _LOGS.fullmatch(code.name):
        return False
    return code.last_name not in ("copy", "clone") and not any(
        map(is_assertion, (code, *code.above()))
    )


def _assigned(code: Code) -> Iterator[tuple[Code, Code]]:
    """Each target of an assignment, with the expression that its value is taken from."""
    if code.target is None:
        return
    target, value = code.target, code.parts[-1]
    if path_of(target):
        yield target, value
        return
    targets = [part for part in target.parts if path_of(part)]
    if value.kind in ("array", "expression_list") and len(value.parts) == len(targets):
        yield from zip(targets, value.parts, strict=True)
    else:  # which part of the value each one takes is not known
        yield from ((each, each) for each in targets)
