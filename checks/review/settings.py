"""Retries in the configuration of mocha, Cypress, npm, Maven and Gradle."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from flakewarden.checks.review.model import Mark, Rule
from flakewarden.checks.review.pom import read_pom
from flakewarden.checks.review.removals import removals
from flakewarden.checks.review.shell import count, shell_marks
from flakewarden.checks.review.workflows import compose, entries, scalar
from flakewarden.checks.semantic.syntax import parse_json_with_comments

Keys = tuple[str, ...]

_GRADLE_TOKEN = re.compile(
    r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?>[^"\\\n]|\\.)*+"?|'(?>[^'\\\n]|\\.)*+'?"""
    r"|(?P<retries>\b(?:(?P<owner>\w++)\.)?maxRetries\b(?P<value>(?>[^\n/;}]|/(?![/*]))*+))"
    r"|(?P<block>\b\w++)?[ \t]*+(?P<brace>[{}])|\w++|[ \t]++"
)
_GRADLE_BLOCKS = ("retry", "testRetry")


def package_marks(text: str) -> Iterator[Mark]:
    for keys, value in leaves(parse_json_with_comments(text)):
        if keys[:1] == ("scripts",):
            marks = [*shell_marks(value, scope=keys), *removals(value)]
            line = (
                line_of(text, '"scripts"', json.dumps(keys[-1], ensure_ascii=False)) if marks else 1
            )
            yield from (replace(mark, line=line) for mark in marks)
        elif keys == ("mocha", "retries"):
            yield from setting_marks(keys, value, line_of(text, '"mocha"', '"retries"'))


def data_marks(path: str, text: str) -> Iterator[Mark]:
    """The retries in a `.mocharc` file, or in Cypress's older `cypress.json`."""
    if path.endswith(("json", "jsonc")):
        values = dict(leaves(parse_json_with_comments(text)))
    else:
        values = {(key,): scalar(node) for key, node in entries(compose(text)).items()}
    for keys in (("retries",), ("retries", "runMode")):
        if keys in values:
            yield from setting_marks(("retries",), values[keys], line_of(text, "retries"))


def maven_marks(text: str) -> Iterator[Mark]:
    elements = list(read_pom(text).walk())
    properties = {f"${{{each.name}}}": each.text for each in elements}
    for each in elements:
        if each.name.rpartition(".")[2] == "rerunFailingTestsCount":
            yield from setting_marks((each.name,), properties.get(each.text, each.text), each.line)


def gradle_marks(text: str) -> Iterator[Mark]:
    """The retries in a Gradle script.

    Groovy and Kotlin agree on comments, strings and blocks, and that is all this needs.
    """
    blocks: list[str | None] = []
    for token in _GRADLE_TOKEN.finditer(text):
        if token["brace"] == "{":
            blocks.append(token["block"])
        elif token["brace"]:
            del blocks[-1:]
        elif token["retries"] and any(name in _GRADLE_BLOCKS for name in (*blocks, token["owner"])):
            most = max(re.findall(r"\b[0-9]{1,9}\b", token["value"]), key=int, default="?")
            yield from setting_marks(("maxRetries",), most, text.count("\n", 0, token.start()) + 1)


def leaves(value: object, keys: Keys = ()) -> Iterator[tuple[Keys, str]]:
    """Each value of a document as text, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*keys, key))
    elif isinstance(value, list) and not all(isinstance(item, str) for item in value):
        for item in value:
            yield from leaves(item, keys)
    elif value is not None:
        yield keys, " ".join(value) if isinstance(value, list) else str(value)


def setting_marks(keys: Keys, value: str, line: int) -> Iterator[Mark]:
    value = value.partition("#")[0].strip()
    if value not in ("", "False") and (amount := count(value)) > 0:
        yield Mark(Rule.RETRY, line, f"the setting `{keys[-1]}`", keys, amount)


def line_of(text: str, *words: str) -> int:
    """Where the words occur in turn, outside comments. These parsers keep no lines."""
    lines = [re.sub(r"(?:^|\s)(?:#|;|//).*", "", line) for line in text.split("\n")]
    at = 0
    for word in words:
        pattern = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
        at = next((n for n in range(at, len(lines)) if pattern.search(lines[n])), at)
    return at + 1
