"""Retries in shell text: scripts, CI steps, recipes and options."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from flakewarden.checks.review.model import Mark, Rule

_TOKEN = re.compile(
    r"""(?P<comment>\#.*)|(?P<end>\|\||&&|[;\n|{}()](?![^\s;|&()])|[;\n|()])|[ \t]+|\\\n"""
    r"""|(?P<word>(?>\$\{\{[^{}\n]*+\}\}|\$\([^()\n]*+\)|"(?>[^"\\]|\\.|\\\n)*+"|'[^']*+'|\\.|&(?!&)"""
    r"|[^\s;|&()\\])++)"
)
_RUNS_TESTS = re.compile(
    r"(?:^|[ /(])(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|gotestsum|ginkgo|playwright test"
    r"|cypress run|go test|flakewarden run|[\w-]*tests?\.sh"
    r"|(?:npm|pnpm|yarn|bun|make|just|hatch|turbo|nx)(?: \S+){0,4}? (?:test|e2e)[\w:.-]*"
    r"|(?:mvnw?|gradlew?)(?: \S+){0,12}? (?:\S*:)?(?:\w*test|verify|check))(?:[ )]|$)",
    re.IGNORECASE,
)
_RUNS_NOTHING = re.compile(
    r"^(?:echo|printf|grep|sed|cat|cd|curl|wget|which|command -v|type|git|rm|mkdir|cp|mv"
    r"|test|\[\[?)(?: |$)"
    r"|(?:pip3?|pipx|npm|pnpm|yarn|uv|go|conda|brew|apt|apt-get|tool) (?:install|add|i|get)\b"
    r"| --(?:version|help|notest|collect-only)\b"
)
# No other tool has these flags, so they count wherever options are kept.
_OWN_FLAG = re.compile(
    r"(?<![\w-])(?:(--reruns|--force-reruns|-D(?:\w+\.)?rerunFailingTestsCount"
    r"|CYPRESS_(?i:retries))[= ](\S+)"
    r"|(--rerun-fails|--force-flaky)(?:=(\S+))?(?!\S)|(--?(?:ginkgo\.)?flake-attempts)[= ](\S+))"
)
_SHARED_FLAG = re.compile(r"(?:(?<= )(--retry|--retries)[= ]|(?<=[ ,=])(retries)=)([^\s,]+)")
_QUOTED = re.compile(r"""'([^']*+)'|"((?>[^"\\]|\\.)*+)"|\\(.)""")
_KEYWORDS = ("if", "then", "elif", "else", "do", "while", "until", "!")


@dataclass(frozen=True)
class Command:
    line: int
    keywords: tuple[str, ...]
    text: str  # without its quotes
    end: str  # the operator after it
    words: tuple[str, ...]  # as its program gets them

    @property
    def runs_nothing(self) -> bool:
        return _RUNS_NOTHING.search(self.text) is not None

    @property
    def tests(self) -> str | None:
        """The words by which it runs tests, if it does."""
        found = None if self.runs_nothing else _RUNS_TESTS.search(self.text)
        return found[0].strip(" /()").lower() if found else None


def runs_tests(script: str) -> bool:
    return any(command.tests for command in commands(script))


def shell_marks(script: str, line: int = 1, scope: tuple[str, ...] = ()) -> Iterator[Mark]:
    found = list(commands(script))
    for mark in (*_flags(found), *_repeats(found), *_loops(found)):
        yield replace(mark, line=line + mark.line - 1, scope=scope)


def without_comments(script: str) -> str:
    return _TOKEN.sub(lambda token: "" if token["comment"] else token[0], script)


def count(text: str) -> float:
    """The number in the text.

    A count that the shell or the framework works out later is not taken for 0.
    """
    return float(text) if re.fullmatch(r"[0-9]{1,9}", text) else math.inf


def commands(script: str) -> Iterator[Command]:
    line = start = 1
    words: list[str] = []
    keywords: list[str] = []
    for token in _TOKEN.finditer(script + "\n"):
        if word := token["word"]:
            start = start if words else line
            (keywords if word in _KEYWORDS and not words else words).append(word)
        elif token["end"] and words:
            # A recipe's line may start with `@`, which is no part of its command.
            text = re.sub("[\"']", "", " ".join(words)).removeprefix("@")
            yield Command(start, tuple(keywords), text, token["end"], tuple(map(_unquoted, words)))
            words, keywords = [], []
        line += token[0].count("\n")


def words_of(options: str) -> list[str]:
    """The words of a list of options, which may take several lines."""
    return [_unquoted(token["word"]) for token in _TOKEN.finditer(options) if token["word"]]


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda found: "".join(found.groups("")), word)


def _flags(commands: list[Command]) -> Iterator[Mark]:
    for command in commands:
        if command.runs_nothing:
            continue
        found = [*_OWN_FLAG.finditer(command.text)]
        if command.tests:
            found += _SHARED_FLAG.finditer(command.text)
        for flag in found:
            name, *value = filter(None, flag.groups())
            amount = count("".join(value)) - name.endswith("attempts")
            if amount > 0:
                yield Mark(Rule.RETRY, command.line, f"`{name}`", amount=amount)


def _repeats(commands: list[Command]) -> Iterator[Mark]:
    for first, second in pairwise(commands):
        if first.end == "||" and first.tests and first.tests == second.tests:
            yield Mark(Rule.RETRY, second.line, "running the tests again after `||`")
    for command in commands:
        program = command.text.partition(" ")[0]
        if "retry" in program and "=" not in program and runs_tests(command.text[len(program) :]):
            yield Mark(Rule.RETRY, command.line, "a retry wrapper round the tests")
        elif command.text.startswith("gh run rerun"):
            yield Mark(Rule.RETRY, command.line, "`gh run rerun`")


def _loops(commands: list[Command]) -> Iterator[Mark]:
    depth = 0
    for command, following in pairwise(commands):
        words = command.keywords
        depth += ("do" in words) - (command.text.split()[:1] == ["done"])
        negated = "!" in words
        until_it_passes = ("while" if negated else "until") in words
        on_success = command.end == "&&" or ("if" in words and not negated)
        stops = (
            depth > 0
            and on_success
            and re.fullmatch(r"break|exit 0|return 0|\w+=0", following.text)
        )
        if (until_it_passes or stops) and command.tests:
            yield Mark(Rule.RETRY, command.line, "a loop that runs the tests until they pass")
