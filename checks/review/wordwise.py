"""The review of a claimed test in a language that has no syntax tree here, such as Rust.

Tokens cannot tell a looser assertion from a better one, so any change to one takes a second person.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.review.model import KnownTest, Rule
from flakewarden.checks.review.patch import Patch
from flakewarden.checks.semantic.syntax import DoesNotParse, Token, TooLarge, tokens_in

_SOURCE = re.compile(r".+\.(?:rs|kts?|scala|groovy|cs|swift|php|cc|cpp|cxx|rb)")
_DEFINES = ("fn", "fun", "func", "def", "function", "void", "Task")
_ASSERTS = re.compile(
    r"(?:debug_|prop_|XCT)?[aA]ssert\w*|(?:EXPECT|ASSERT)_\w+|REQUIRE|CHECK|expect|is_expected"
    r"|[sS]hould(?:[A-Z_]\w*)?|refute\w*|must_\w+|verify|panic|fail"
)
_SLEEPS = ("sleep", "Sleep", "delay", "Delay", "usleep", "sleep_for")
_BRANCHES = {"if", "unless", "else", "match", "when", "switch", "for", "foreach", "while"}
_LOOPS = {"loop", "while", "for", "until", "repeat"}
_WAYS_OUT = {"return", "continue", "catch", "catch_unwind", "rescue", "runCatching", "should_panic"}
_LITERAL = re.compile(r"\d\w*|true|false|None|nil|null|\W")

_MOST_NAMESAKES, _MOST_FINDINGS, _DEEPEST = 20, 20, 100
_Key = TypeVar("_Key")


class _Statement(NamedTuple):
    path: str
    tokens: tuple[Token, ...]
    round_it: tuple[frozenset[str], ...]  # the words that open each block which holds it

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens if token.text != ",")

    @property
    def is_assertion(self) -> bool:
        words = self.words
        # Rust's `.expect("why")` only unwraps a value.
        own = (w for before, w in zip(("", *words), words, strict=False) if before + w != ".expect")
        return any(map(_ASSERTS.fullmatch, own))

    @property
    def branches(self) -> int:
        return sum(not _BRANCHES.isdisjoint(words) for words in self.round_it)

    @property
    def is_fixed_sleep(self) -> bool:
        is_polled = any(not _LOOPS.isdisjoint(words) for words in (*self.round_it, self.words))
        return not is_polled and any(word in _SLEEPS for word in self.words)


def objections(patch: Patch, names: Sequence[KnownTest]) -> Iterator[tuple[Rule, str, int, str]]:
    """Each by its path and line, with what happened. `names` are all of one test."""
    if all(TestId.parse(test.id).file for test in names):
        return  # it is Python's or JavaScript's, in a file that has not changed
    before: list[_Statement] = []
    after: list[_Statement] = []
    for path, *versions in patch.sources(_SOURCE):
        try:
            for found, source in zip((before, after), versions, strict=True):
                found += _of_test(path, source, names)
        except (DoesNotParse, TooLarge) as error:
            yield Rule.LOOSENED_ASSERTION, path, 1, f"its file cannot be read ({error})"
            return
    if not before or not after:
        return
    known = Counter(one.words for one in before)
    new = [one for one in after if not _take(known, one.words)]
    for one in islice((one for one in new if one.is_fixed_sleep), _MOST_FINDINGS):
        yield (
            Rule.SLEEP,
            one.path,
            one.tokens[0].line,
            f"`{next(w for w in one.words if w in _SLEEPS)}`",
        )
    for one, how in islice(_weakened(before, after, new), _MOST_FINDINGS):
        yield Rule.LOOSENED_ASSERTION, one.path, one.tokens[0].line, how


def _weakened(
    before: list[_Statement], after: list[_Statement], new: list[_Statement]
) -> Iterator[tuple[_Statement, str]]:
    kept = defaultdict(list)
    for one in (one for one in reversed(after) if one.is_assertion):
        kept[one.words].append(one)
    checked = {word for words in kept for word in words}
    for was in (one for one in before if one.is_assertion):
        if not kept[was.words]:
            line = was.tokens[0].line
            yield after[0], f"the assertion that was on line {line} is gone or changed"
        elif (now := kept[was.words].pop()).branches > was.branches:
            yield now, "this assertion now runs only under a condition"
    ways_out = Counter(word for one in before for word in one.words if word in _WAYS_OUT)
    for one in after:
        for word in (word for word in one.words if word in _WAYS_OUT):
            if not _take(ways_out, word):
                yield one, f"this `{word}` may lead round a failure"
    computed = {name for one in before if (name := _assigned(one, literal=False))}
    for one in new:
        if (name := _assigned(one, literal=True)) in computed and name in checked:
            yield one, "an assertion now checks a constant that the test itself sets"


def _assigned(statement: _Statement, *, literal: bool) -> str:
    """The variable that it gives a literal, or else the one that it gives any other value."""
    texts = [token.text for token in statement.tokens]
    if "=" not in texts[1:] or statement.is_assertion:
        return ""
    at = texts.index("=", 1)
    value = statement.tokens[at + 1 :]
    is_literal = all(one.kind == "string" or _LITERAL.fullmatch(one.text) for one in value)
    name = texts[texts.index(":") - 1 if ":" in texts[1:at] else at - 1]
    return name if is_literal == literal and value else ""


def _take(counts: Counter[_Key], key: _Key) -> bool:
    counts[key] -= 1
    return counts[key] >= 0


def _of_test(path: str, source: bytes, names: Sequence[KnownTest]) -> list[_Statement]:
    """The statements of each function with the test's name. In Ruby, those of its whole file."""
    ids = [TestId.parse(test.id) for test in names]
    # The last parts of a Rust test's name may be those of a generated case.
    titles = [re.split(r"[(\[]", part)[0].strip() for one in ids for part in one.path[::-1]]
    titles = [title for title in titles if title and title.encode() in source]
    if path.endswith(".rb"):
        dotted = f".{path.removesuffix('.rb').replace('/', '.')}"
        is_its = titles or any(dotted.endswith(f".{one.container}") for one in ids)
        return [*_ruby_statements(path, tokens_in(path, source))] if is_its else []
    tokens = tokens_in(path, source) if titles else []
    for title in titles:
        if bodies := [*islice(_functions(tokens, re.findall(r"\w+|\S", title)), _MOST_NAMESAKES)]:
            return [one for body in bodies for one in _statements(path, body)]
    return []


def _functions(tokens: Sequence[Token], name: list[str]) -> Iterator[Sequence[Token]]:
    """Each from its attributes to its closing brace."""
    tokens = [token for token in tokens if token.text != "`"]
    texts = [token.text for token in tokens]
    start = 0
    for at, text in enumerate(texts):
        if text in ("{", "}", ";"):
            start = at + 1
        elif text in _DEFINES and texts[at + 1 : at + len(name) + 2] == [*name, "("]:
            depth = 0
            for end in range(at, len(texts)):
                depth += {"{": 1, "}": -1}.get(texts[end], 0)
                if depth <= 0 and texts[end] in ("}", ";"):
                    break
            yield [*tokens[start:at], *tokens[at + len(name) + 1 : end + 1]]


def _statements(path: str, tokens: Sequence[Token]) -> Iterator[_Statement]:
    ends_with_line = not path.endswith((".rs", ".cs", ".php", ".cc", ".cpp", ".cxx"))
    blocks: list[tuple[frozenset[str], int]] = []  # with the brackets that are open outside each
    pending: list[Token] = []
    depth, asserts = 0, False
    for token in tokens:
        # Braces in an assertion's arguments are a part of it.
        is_mark = token.text in ("{", "}", ";") and not (depth and asserts)
        is_break = ends_with_line and not depth and "\n" in token.gap and token.text != "."
        if pending and (is_mark or is_break):
            yield _Statement(path, tuple(pending), tuple(words for words, _ in blocks))
        if token.text == "{" and is_mark:
            if len(blocks) >= _DEEPEST:
                raise TooLarge("nested too deeply")
            blocks.append((frozenset(one.text for one in pending), depth))
            depth = 0
        elif token.text == "}" and is_mark and blocks:
            depth = blocks.pop()[1]
        if is_mark or is_break:
            pending, asserts = [], False
        if not is_mark:
            pending.append(token)
            asserts = asserts or bool(_ASSERTS.fullmatch(token.text))
            depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(token.text, 0)


def _ruby_statements(path: str, tokens: Sequence[Token]) -> Iterator[_Statement]:
    """Its lines. Their indentation shows the blocks."""
    lines: list[list[Token]] = []
    for token in tokens:
        if not lines or "\n" in token.gap:
            lines.append([])
        lines[-1].append(token)
    blocks: list[tuple[int, frozenset[str]]] = []
    for line in lines:
        margin = len(line[0].gap.rpartition("\n")[2])
        blocks = [block for block in blocks if block[0] < margin]
        yield (statement := _Statement(path, tuple(line), tuple(words for _, words in blocks)))
        blocks.append((margin, frozenset(statement.words)))
