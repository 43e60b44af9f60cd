"""Where a test's name starts and ends in a command."""

import re
from collections.abc import Iterable, Set
from dataclasses import replace
from difflib import get_close_matches
from itertools import takewhile
from typing import TypeVar

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.commands.arguments import Arguments, Word
from flakewarden.checks.commands.forms import CloseCommand, LeaseCommand
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import Notation, TestId, endings, is_separator
from flakewarden.checks.identity.names import candidates, find_test
from flakewarden.checks.text.quoting import QUOTE_MARKS, QUOTED, is_inert, json_string

Named = TypeVar("Named", LeaseCommand, CloseCommand)

TERM = re.compile(r"([1-9][0-9]{0,3})d(?:ays?)?", re.IGNORECASE)
NO_REASON = "a reason is missing: say why, in your own words"

_NEARLY = 0.85
_LONGEST_NAME = 60  # words
_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)])\s+")
_ONE_WORD = re.compile(rf"(?:[^\s=]+|{QUOTED}),?")
_PLAIN_FILE = re.compile(r"\w[\w./:-]*\.py")
_PLAIN_PART = re.compile(r"\w+")
_PLAIN_CASE = re.compile(r"(?:\[[\w./:-]+\])?")


def quote(identity: str) -> str:
    """The spelling that a command reads back as exactly this identity."""
    test = TestId.parse(identity)
    is_plain = (
        test.notation is Notation.COLONS
        and _PLAIN_FILE.fullmatch(test.container)
        and all(map(_PLAIN_PART.fullmatch, test.path))
        and _PLAIN_CASE.fullmatch(test.case)
    )
    return identity if is_plain and is_inert(identity) else json_string(identity)


def written_conditions(conditions: Conditions) -> str:
    """The conditions as `/flake reproduce` reads them."""
    words = []
    flags = iter(conditions.flags())
    for flag in flags:
        name = flag.removeprefix("--")
        value = "" if name == "twice" else next(flags)
        plain = re.fullmatch(r"[\w=./:+-]*", value) and is_inert(value)
        words.append(f"{name}={value if plain else json_string(value)}" if value else name)
    return " ".join(words)


def joined(words: list[Word]) -> str:
    if len(words) == 1 and words[0].inside is not None:
        return words[0].inside
    return " ".join(word.typed for word in words)


def whole_name(words: list[Word]) -> str | None:
    """The name in a command that takes no reason."""
    _refuse_open_quote(words)
    return joined(words) or None


def with_commas(text: str) -> str:
    """Turns a list of names at the start, with a line for each, into one with commas."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    items = [*takewhile(_BULLET.match, lines)] or [*takewhile(_ONE_WORD.fullmatch, lines[:-1])]
    if not items:
        return text
    names = ", ".join(_BULLET.sub("", item).rstrip(",") for item in items)
    return "\n".join([names + "," * items[-1].endswith(","), *lines[len(items) :]])


def split_name(words: list[Word]) -> tuple[str, list[Word]]:
    """The words that are surely the name, and the rest."""
    _refuse_open_quote(words)
    if not words or words[0].inside == "":
        raise BadInput("the test's name is missing")
    if words[0].inside is not None:
        return words[0].inside, words[1:]
    end = 1
    while end < len(words):
        name = joined(words[:end])
        goes_on = is_separator(words[end - 1].typed) or is_separator(words[end].typed)
        if not goes_on and not _in_brackets(name):
            break
        end += 1
    return joined(words[:end]).rstrip(":,"), words[end:]


def with_known_test(command: Named, identities: Iterable[str]) -> Named:
    """The command with a full identity as its test, and only the words after that as its reason.

    Raises BadInput, as `find_test` does.
    """
    if command.test is None:
        return command
    known = set(identities)
    if command.quoted:
        return replace(command, test=find_test(command.test, known))
    words: list[str] = command.reason.split(" ")
    taken: int = _words_in_name(command.test, words, known)
    test = find_test(" ".join([command.test, *words[:taken]]).rstrip(":,"), known)
    rest = words[taken:]
    if taken and isinstance(command, LeaseCommand):
        command = replace(command, comma=words[taken - 1].endswith(","))
    term = TERM.fullmatch(rest[0]) if rest else None
    if term and isinstance(command, LeaseCommand) and command.days is None:
        command, rest = replace(command, days=int(term[1])), rest[1:]
    if not any(rest):
        raise BadInput(NO_REASON)
    return replace(command, test=test, reason=" ".join(rest), quoted=True)


def listed_tests(command: LeaseCommand, known: Set[str]) -> tuple[list[str], LeaseCommand]:
    """Every test that a lease names, and the command with only the words after them as its reason.

    A comma or an "and" may as well begin the reason. So only a test's whole title goes on the
    list, or a part in quotes.
    """
    command = with_known_test(command, known)
    tests, comma = [command.test], command.comma
    words = Arguments(command.reason, prose=True).words
    while words:
        has_and = words[0].typed.lower() in ("and", "&")
        if not (comma or has_and) or not (rest := words[has_and:]):
            break
        if not (found := _test_at(rest, known)):
            break
        taken, test = found
        tests.append(test)
        comma, words = rest[taken - 1].typed.endswith(","), rest[taken:]
    if len(tests) == 1:
        return tests, command
    if command.days is None and words and (term := TERM.fullmatch(words[0].typed)):
        command, words = replace(command, days=int(term[1])), words[1:]
    if not words:
        raise BadInput(NO_REASON)
    return list(dict.fromkeys(tests)), replace(command, reason=joined(words), comma=comma)


def _test_at(words: list[Word], known: Set[str]) -> tuple[int, str] | None:
    """The test that these words begin with, after how many of them its name takes."""
    if inside := words[0].inside:
        return (1, find_test(inside, known)) if candidates(inside, known) else None
    if words[0].typed[0] in QUOTE_MARKS:
        return None
    for taken in range(min(len(words), _LONGEST_NAME), 1, -1):  # a name with spaces
        if (name := joined(words[:taken]).rstrip(":,")) in known:
            return taken, name
    name, rest = split_name(words)
    titles = {TestId.parse(test).title for test in known}
    is_whole = any(test == name or test.endswith(endings(name)) for test in known)
    # What is nearly a title is a slip of the finger, which `find_test` then names.
    if is_whole or get_close_matches(TestId.parse(name).title, titles, cutoff=_NEARLY):
        return len(words) - len(rest), find_test(name, known)
    return None


def _words_in_name(start: str, words: list[str], known: set[str]) -> int:
    """The most words that end an identity, or failing that, the most that lie within one."""
    within, ending = 0, None
    pool = [f"{test.casefold()} " for test in known]
    for count in range(len(words) + 1):
        name = " ".join([start, *words[:count]]).casefold().rstrip(":,")
        if not (pool := [test for test in pool if name in test]):
            break
        if any(test.endswith(f"{name} ") for test in pool):
            ending = count
        elif any(f"{name} " in test for test in pool):
            within = count
    # A later separator cannot be the reason's: the name goes on into a group of that title.
    return within if ending is None or any(map(is_separator, words[ending:within])) else ending


def _in_brackets(name: str) -> bool:
    return name.count("[") > name.count("]")


def _refuse_open_quote(words: list[Word]) -> None:
    if words and words[0].inside is None and words[0].typed[0] in QUOTE_MARKS:
        raise BadInput("the quotes round the test's name are not closed")
