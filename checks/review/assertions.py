"""What a test asserts, and how strictly."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise

from flakewarden.checks.review.code import Code


class Strictness(IntEnum):
    NOTHING = 0  # a constant, which cannot fail
    ANY = 1  # true, defined, not equal
    SOME = 2  # near, within, containing, in any order
    EXACT = 3


@dataclass(frozen=True)
class Assertion:
    line: int
    spelling: str
    words: frozenset[str]  # what it is about
    strictness: Strictness
    # Each bound and tolerance, signed so that more lets more through.
    slack: dict[str, float] = field(default_factory=dict)
    guards: int = 0  # the conditions under which it runs
    polled: bool = False
    awaits: bool = False  # it only ends a loop: it can stand for an assertion, and is none itself
    strings: frozenset[str] = frozenset()
    unordered: bool = False
    sides: Sequence[Code] = ()  # what it observes, then any value that it expects
    relation: str = ""  # between them; "not" for a lone side that has to be false
    body: Code | None = None  # the test or the helper that holds it


_ASSERTS = re.compile(
    r"(?:\w+\.)*assert\w*(?:\.\w+)*|(?:chai\.)?expect(?:\w*(?:\.\w+)+|[A-Z]\w*)"
    r"|(?:\w+\.)+should(?:\.\w+)*"
    r"|[Rr]equire\.[A-Z]\w*|\w+\.Require\.\w+|(?:pytest\.)?(?:raises|warns)|(?:verify|Expect)(?:\.\w+)+"
    r"|t\.(?:is|not|ok|true|false|truthy|falsy|throws\w*|(?:deep|strict)?[eE]qual|same)"
)
_FAILS = re.compile(r"(?:t|tb)\.(?:Fatalf?|Errorf?|Fail(?:Now)?)|(?:\w+\.)?fail")
_POLL = re.compile(
    r"wait_?(?:for(?!_?timeout)|until)|eventually|poll|\buntil|findBy|findAllBy", re.I
)
_SOME = re.compile(
    r"close|almost|approx|delta|epsilon|greater|less|above|below|least|most|between|within"
    r"|contain|include|match(?!\w*snapshot)|regex|countequal|anyorder|swith$|property|members"
    r"|oneof|^assertin$",
    re.IGNORECASE,
)
_ANY = re.compile(
    r"truthy|falsy|(?<!un)defined|not(?![a-z])|Not|instance|called$|exist", re.IGNORECASE
)
_OF_A_CONDITION = re.compile(r"(?:assert_?)?true|assert|ok", re.IGNORECASE)
_LENIENT = re.compile(
    r"approx|isclose|allclose|any|ANY|anything|closeTo|\w+(?:Containing|Matching)|sorted|toSorted|sort|set"
)
_UNORDERED = re.compile(r"sorted|toSorted|sort|(?:frozen)?set|\w*(?:CountEqual|AnyOrder)", re.I)
_EXPECTS_FIRST = re.compile(r"assert(?:Array)?Equals|assertSame|(?:assert|require)\.Equal\w*")
_UPPER, _LOWER = re.compile("less|below|most", re.I), re.compile("greater|above|least", re.I)
_TOLERANCES = ("rel", "abs", "delta", "rtol", "atol", "rel_tol", "abs_tol")
_CATCH_ALL = {"AssertionError", "Exception", "BaseException", "Throwable", "Error"}
_GO_ERRORS = ("err", "fmt.Errorf", "errors.New")
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_NOT_A_SUBJECT = re.compile(
    r"self|this|t|pytest|expect|require|assert\w*|to[A-Z]\w*|to|be|not|screen"
)


def is_poll(call: Code) -> bool:
    return _POLL.search(call.name) is not None


def fails(code: Code) -> bool:
    return code.kind == "throw" or (code.kind == "call" and _FAILS.fullmatch(code.name) is not None)


def is_assertion(code: Code) -> bool:
    if code.kind not in ("call", "member"):
        return code.kind == "assert" or _returns_an_error(code)
    parent = code.parent
    if parent and parent.kind in ("call", "member") and parent.parts[0] is code:
        return False  # the chain goes on
    is_used = code.kind == "member" and (parent is None or parent.kind != "block")
    return not is_used and bool(_ASSERTS.fullmatch(code.name) or _FAILS.fullmatch(code.name))


def _returns_an_error(code: Code) -> bool:
    """How the callback of a Go polling helper says that its condition does not hold yet."""
    if code.kind != "return" or [part.name in _GO_ERRORS for part in code.parts] != [True]:
        return False
    function = next((outer for outer in code.above() if outer.kind == "function"), None)
    caller = function.parent if function else None
    return caller is not None and any(argument.text == "t" for argument in caller.arguments[:1])


def swallows_failure(attempt: Code) -> bool:
    """Whether a `try` catches a failed assertion, and does not always fail in its turn."""
    for caught, body in (part.parts for part in attempt.parts if part.kind == "catch"):
        types = {code.text for code in caught.walk() if code.kind in ("name", "member")}
        if not types or types & _CATCH_ALL:
            return not any(map(fails, body.parts))
    return False


def assertions(body: Code) -> Iterator[Assertion]:
    for code in body.walk():
        if is_assertion(code):
            read = _read(code)
        elif code.kind == "loop" and _gives_up(code, body):
            read = _awaited_by(code)
        elif code.kind == "call" and is_poll(code) and not any(map(is_assertion, code.walk())):
            read = _poll(code)
        else:
            continue
        path = [code, *code.above()]
        path = path[: path.index(body) + 1]
        if not _is_caught(path):
            is_guarded = fails(code) or code.kind == "return"  # its `if` is what it asserts
            tests = [] if is_guarded else [outer.parts[0] for outer in path if outer.kind == "if"]
            guards = sum(len(test.parts) if test.kind == "and" else 1 for test in tests)
            yield from (replace(each, guards=guards, body=body) for each in read)


def awaited(code: Code) -> list[Assertion]:
    """The conditions that a call is given, or that a function returns."""
    functions = [each for each in (code, *code.arguments) if each.kind == "function"]
    results = [
        *(argument for argument in code.arguments if argument.kind in ("binary", "and", "not")),
        *(f.parts[0] for f in functions if f.parts and f.parts[0].kind != "block"),
        *(p for f in functions for c in f.walk() if c.kind == "return" for p in c.parts),
    ]
    found = (each for result in results if not _is_constant(result) for each in conditions(result))
    return [replace(each, polled=True) for each in found]


def raised(helper: Code) -> list[Assertion]:
    """What a helper checks by throwing."""
    return [each for code in helper.walk() if code.kind == "throw" for each in _read(code)]


def words_in(code: Code) -> frozenset[str]:
    leaves = (c.text for c in code.walk() if c.kind in ("name", "member", "string", "number"))
    return frozenset(word for word in leaves if not _NOT_A_SUBJECT.fullmatch(word))


def _poll(call: Code) -> list[Assertion]:
    """A poll waits for each of the conditions that its function joins."""
    joined = awaited(call)
    whole = replace(_whole(call, Strictness.EXACT), polled=True)
    return joined if len(joined) > 1 else [whole]


def _gives_up(loop: Code, body: Code) -> bool:
    """Whether it is a poll that fails when time is up: by itself, or in what comes next."""
    siblings = list(loop.parent.parts) if loop.parent and loop is not body else [loop]
    following = siblings[siblings.index(loop) + 1 :][:1]
    return any(map(fails, following)) or any(fails(c) or is_assertion(c) for c in loop.walk())


def _awaited_by(loop: Code) -> list[Assertion]:
    """The conditions on which a loop that is written out ends well."""
    header, body = loop.parts[:2]
    if header.kind == "header":  # it is a `while` if it holds nothing but a condition
        is_while = [part.kind in ("binary", "not", "and", "or") for part in header.parts] == [True]
        header = header.parts[0] if is_while else Code("name", loop.line, "true")
    ends = [] if _is_constant(header) else conditions(header, negated=True)
    for branch in (code for code in body.walk(not_into="function") if code.kind == "if"):
        last = branch.parts[1].parts[-1:]
        if [code.kind for code in last] in (["break"], ["return"]):
            ends += conditions(branch.parts[0])
    return [replace(each, polled=True, awaits=True) for each in ends]


def _is_caught(path: list[Code]) -> bool:
    """From an assertion out to its test. A poll catches it too, but fails when time is up."""
    is_polled = any(code.kind == "loop" for code in path) and any(map(fails, path[-1].walk()))
    return not is_polled and any(
        outer.kind == "try" and inner is outer.parts[0] and swallows_failure(outer)
        for inner, outer in pairwise(path)
    )


def _read(code: Code) -> list[Assertion]:
    if code.kind == "assert":
        return conditions(code.parts[0])
    if fails(code) or code.kind == "return":
        branch = code.parent.parent if code.parent else None
        if branch and branch.kind == "if" and branch.parts[1] is code.parent:
            # Go's `if err := f(); err != nil` is about `f`.
            first = "".join(part.spelling for part in branch.parts[2:] if part.kind == "assign")
            asserted = conditions(branch.parts[0], negated=True)
            return [replace(each, spelling=first + each.spelling) for each in asserted]
        return [Assertion(code.line, "fail", frozenset({"fail"}), Strictness.EXACT)]
    matcher = code.last_name
    subjects = [a for link in code.chain for a in link.arguments if a.name != "t"]
    is_true = matcher in ("toBe", "toEqual") and [a.text for a in code.arguments] == ["true"]
    if subjects and (
        _OF_A_CONDITION.fullmatch(matcher) or (is_true and subjects[0].kind in ("binary", "or"))
    ):
        return conditions(subjects[0])
    if _POLL.search(matcher):
        return _poll(code)
    strictness = Strictness.SOME if _SOME.search(matcher) else Strictness.EXACT
    if ".not." in code.name or (_ANY.search(matcher) and strictness == Strictness.EXACT):
        strictness = Strictness.ANY
    if subjects and all(map(_is_constant, subjects)) and code.chain[0].text in ("expect", "assert"):
        strictness = Strictness.NOTHING
    whole = _whole(code, strictness)
    slack = whole.slack | _matcher_slack(matcher, code.arguments)
    sides = subjects[:2][:: -1 if _EXPECTS_FIRST.fullmatch(code.name) else 1]
    if re.search(r"raises|warns|throw|^(?:no)?(?:error|nil)", matcher, re.IGNORECASE):
        sides = subjects[:1]  # the rest is a message or a pattern
    relation = "==" if strictness == Strictness.EXACT else matcher
    return [replace(whole, slack=slack, sides=sides, relation=relation)]


def conditions(condition: Code, *, negated: bool = False) -> list[Assertion]:
    if condition.kind == "not":
        return conditions(condition.parts[0], negated=not negated)
    if condition.kind == ("or" if negated else "and"):
        return [each for part in condition.parts for each in conditions(part, negated=negated)]
    if _is_constant(condition):
        return [
            _whole(
                condition,
                Strictness.NOTHING if condition.text.lower() != "false" else Strictness.EXACT,
            )
        ]
    if condition.kind == "call" and is_poll(condition):
        return []  # it is found as a poll
    if condition.kind != "binary":
        whole = _whole(condition, Strictness.ANY)
        choices = (
            {"choices": float(len(condition.parts))} if condition.kind in ("and", "or") else {}
        )
        relation = "not" if negated else ""
        return [replace(whole, slack=whole.slack | choices, sides=[condition], relation=relation)]
    operator = _OPPOSITE.get(condition.text, condition.text) if negated else condition.text
    strictness = {"==": Strictness.EXACT, "!=": Strictness.ANY}.get(operator, Strictness.SOME)
    whole = _whole(condition, strictness)
    slack = dict(whole.slack)
    if operator[0] in "<>":
        smaller, larger = (
            part.number for part in condition.parts[:: 1 if operator[0] == "<" else -1]
        )
        slack |= _bound("upper", larger) | _bound("lower", smaller)
    spelling = f"{negated} {whole.spelling}"
    return [
        replace(whole, spelling=spelling, slack=slack, sides=condition.parts, relation=operator)
    ]


def _whole(code: Code, strictness: Strictness) -> Assertion:
    inside = list(code.walk())
    names = [each for each in inside if each.kind in ("name", "member")]
    if any(_LENIENT.fullmatch(each.text) for each in names):
        strictness = min(strictness, Strictness.SOME)
    slack = {"rel": 1e-6, "abs": 1e-12} if any(each.text == "approx" for each in names) else {}
    for pair in (each for each in inside if each.kind == "pair" and each.text in _TOLERANCES):
        slack |= _bound(pair.text, pair.parts[0].number)
    if places := code.option("places"):
        slack |= _bound("digits", places.number)
    strings = frozenset(each.text for each in inside if each.kind == "string")
    whole = Assertion(code.line, code.spelling, words_in(code), strictness, slack, strings=strings)
    return replace(whole, unordered=any(_UNORDERED.fullmatch(each.text) for each in names))


def _matcher_slack(matcher: str, arguments: Sequence[Code]) -> dict[str, float]:
    numbers = [argument.number for argument in arguments if argument.kind != "string"]
    if not numbers:
        return {}
    if _UPPER.search(matcher) or _LOWER.search(matcher):
        return _bound("upper" if _UPPER.search(matcher) else "lower", numbers[-1])
    if matcher == "toBeCloseTo":
        return _bound("digits", numbers[1] if len(numbers) > 1 else 2)
    if matcher == "assertAlmostEqual" and len(numbers) > 2:
        return _bound("digits", numbers[2])
    has_delta = re.search("Delta|Epsilon|closeTo", matcher) or (
        matcher == "assertEquals" and len(numbers) > 2
    )
    return _bound("delta", numbers[-1]) if has_delta else {}


def _bound(name: str, number: float | None) -> dict[str, float]:
    return {} if number is None else {name: -number if name in ("lower", "digits") else number}


def _is_constant(code: Code) -> bool:
    return code.kind in ("number", "string") or (
        code.text.lower() in ("true", "false") and code.kind == "name"
    )
