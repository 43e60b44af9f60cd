"""Retries that test code, or a configuration in JavaScript, asks its framework for."""

import math
import re
from collections.abc import Callable, Iterator

from flakewarden.checks.review.code import Code
from flakewarden.checks.review.model import Mark, Rule
from flakewarden.checks.review.outline import Outline

# Each with the number of its count that means no retry.
_DECORATORS = (
    (re.compile(r"(?:flaky\.)?flaky|(?:\w+\.)*Retrying(?:Test)?"), 1),
    (re.compile(r"(?!(?:pytest\.)?mark\.)(?:\w+\.)*(?:[Rr]etry|rerun)(?:_\w+)?"), 1),
    (re.compile(r"backoff\.on_exception|(?:\w+\.)*RepeatedIfExceptionsTest"), 1),
)
_COUNTS = ("reruns", "retries", "max_runs", "maxAttempts", "repeats", "tries", "value")
_CALLS = re.compile(
    r"jest\.retryTimes|this\.retries|(?:it|test|describe)\.retries|(?:\w+\.)?FlakeAttempts"
    r"|(?:pytest\.)?mark\.flaky"
)
_CONFIGURING = ("test.describe.configure", "mocha.setup", "Cypress.config")
_OFF = ("false", "False", "null", "None", "undefined")
# By the start of a configuration file's name, the first that fits: its key for retries, and
# whether the keys round that one, innermost first, make it the framework's own setting.
_CONFIGS: dict[str, tuple[str, Callable[[list[str]], bool]]] = {
    "vite": ("retry", lambda keys: keys[:1] == ["test"]),
    "jest.": ("retries", lambda keys: False),  # it has none
    "": ("retries", {"projects", "e2e", "component"}.issuperset),  # Playwright, Cypress, mocha
}


def retries_in_tests(outline: Outline) -> Iterator[Mark]:
    for code, what, amount in (*_annotated(outline), *_called(outline)):
        if amount > 0:
            yield Mark(Rule.RETRY, code.line, what, outline.scope_of(code), amount)


def retries_in_config(outline: Outline) -> Iterator[Mark]:
    file = outline.path.rpartition("/")[2]
    key, is_own = next(config for start, config in _CONFIGS.items() if file.startswith(start))
    for pair in (code for code in outline.code if code.kind == "pair" and code.text == key):
        keys = [code.text for code in pair.above() if code.kind == "pair"]
        if is_own(keys) and (amount := _count(pair.parts[0], outline)) > 0:
            yield Mark(Rule.RETRY, pair.line, f"the setting `{pair.text}`", tuple(keys), amount)


def _annotated(outline: Outline) -> Iterator[tuple[Code, str, float]]:
    """The retries that decorators and annotations ask for.

    Only on a test or its class: on any other function it is the product's retry logic.
    """
    for definition in outline.definitions.values():
        if definition.code.kind == "class" and "Test" not in definition.code.text:
            continue
        for decorator in definition.code.decorators:
            name = decorator.name
            if decorator.option("retryAnalyzer"):
                yield decorator, "`retryAnalyzer`", math.inf
            for pattern, once in _DECORATORS:
                if pattern.fullmatch(name) and name not in outline.constants:
                    yield decorator, f"`@{name}`", _count_of(decorator, outline) - once
    for field in (code for code in outline.code if code.kind == "field"):
        is_rule = any(each.last_name == "Rule" for each in field.decorators)
        if is_rule and re.fullmatch(r"Retry(?:Rule|Test\w*)?", field.parts[0].text):
            yield field, f"the rule `{field.parts[0].text}`", math.inf


def _called(outline: Outline) -> Iterator[tuple[Code, str, float]]:
    for code in outline.code:
        if code.kind == "member" and code.text == "flaky" and _CALLS.fullmatch(code.name):
            parent = code.parent
            is_called = parent and parent.kind == "call" and parent.parts[0] is code
            amount = _count_of(parent, outline, 1) if parent and is_called else 1
            yield code, "`pytest.mark.flaky`", amount
    for call in outline.calls:
        name, arguments = call.name, call.arguments
        if _CALLS.fullmatch(name) and arguments and not name.endswith("flaky"):
            once = name.endswith("FlakeAttempts")
            yield call, f"`{name}`", _count(arguments[0], outline) - once
        elif name == "Cypress.config" and [a.text for a in arguments[:-1]] == ["retries"]:
            yield call, "the option `retries`", _count(arguments[1], outline)
        elif name in _CONFIGURING or call in outline.definitions:
            for argument in arguments:
                options = outline.resolved(argument)
                value = options.option("retry", "retries") if options.kind == "object" else None
                if value and value.parent:
                    place = value.parent if options is argument else argument
                    yield place, f"the option `{value.parent.text}`", _count(value, outline)


def _count_of(call: Code, outline: Outline, default: float = math.inf) -> float:
    value = call.option(*_COUNTS) or next(iter(call.arguments), None)
    return _count(value, outline) if value and call.kind == "call" else default


def _count(value: Code, outline: Outline) -> float:
    """The most that it can be, as for `process.env.CI ? 2 : 0`. What cannot be told is not 0."""
    value = outline.resolved(value)
    if value.kind == "object":  # Cypress's `openMode` is for someone watching
        inner = value.option("runMode", "count")
        return _count(inner, outline) if inner and inner.kind != "name" else float(bool(inner))
    if value.kind == "ternary_expression":
        return max(_most(outline.resolved(part)) for part in value.parts[-2:])
    return _most(value)


def _most(value: Code) -> float:
    if value.kind == "name" and value.text in _OFF:
        return 0
    numbers = [float(code.text) for code in value.walk() if code.kind == "number"]
    return max(numbers, default=math.inf)
