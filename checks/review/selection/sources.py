"""The selections that one version of a file makes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import yaml

from flakewarden.checks.review.files import Version
from flakewarden.checks.review.paths import Kind
from flakewarden.checks.review.pom import read_pom
from flakewarden.checks.review.pytest_settings import COMMAND_KEYS, PYTEST_TABLES, parse_ini
from flakewarden.checks.review.selection import go, maven, nextest, node, pytest
from flakewarden.checks.review.selection.arguments import Arguments
from flakewarden.checks.review.selection.model import Family, Reach, Selection
from flakewarden.checks.review.settings import leaves, line_of
from flakewarden.checks.review.shell import commands, words_of
from flakewarden.checks.review.workflows import compose, entries, first_line, scalar
from flakewarden.checks.semantic.syntax import parse_json_with_comments, parse_toml

_Reader = Callable[[Arguments], Selection]
_PROGRAMS: list[tuple[re.Pattern[str], _Reader]] = [
    (re.compile(rf"(?:^|[ /(])(?:{program})(?= |$)"), reader)
    for program, reader in (
        (r"py\.?test|(?:tox|nox)(?: \S+){0,6}? --|\$[({]PYTEST[)}]", pytest.of_command),
        ("playwright test", partial(node.of_command, families=[Family.BROWSER])),
        (
            "jest|vitest|_?mocha|react-scripts test",
            partial(node.of_command, families=[Family.SCRIPT]),
        ),
        (r"(?:npm|pnpm|yarn|bun)(?: \S+){0,4}? (?:test|e2e)[\w:.-]*", node.of_command),
        (r"(?:go|\$[({]GO[)}]) test|gotestsum", go.of_command),
        (r"cargo(?: \S+){0,2}? (?:nextest|test)", nextest.of_command),
        ("mvnw?", maven.of_command),
    )
]
_VARIABLES: dict[str, _Reader] = {
    "PYTEST_ADDOPTS": pytest.of_command,
    "GOFLAGS": go.of_command,
    "MAVEN_ARGS": maven.of_command,
}


def selections(path: str, kind: Kind, version: Version) -> Iterator[Selection]:
    text, outline = version.text, version.outline
    if outline is None:
        yield from _of_text(path, kind, text) if text else ()
    elif kind is Kind.SCRIPT_CONFIG:
        yield from node.of_config(outline)
    elif path.endswith(".py"):
        yield from pytest.of_code(outline)
    elif path.endswith(".go"):
        yield from go.of_code(outline, text)
    else:
        yield from node.of_tests(outline)


def selects(path: str, kind: Kind, version: Version) -> bool:
    return any(selections(path, kind, version))


def _of_text(path: str, kind: Kind, text: str) -> Iterator[Selection]:
    match kind:
        case Kind.SHELL if path.endswith("maven.config"):
            yield replace(maven.of_command(Arguments(words_of(text))), reach=Reach.SETTING)
        case Kind.SHELL:
            yield from _of_script(text)
        case Kind.WORKFLOW:
            yield from _of_workflow(text)
        case Kind.MAVEN:
            yield from maven.of_pom(read_pom(text))
        case Kind.INI | Kind.TOML:
            yield from _of_tables(parse_ini(text) if kind is Kind.INI else parse_toml(text), text)
        case Kind.PACKAGE:
            yield from _of_package(path, text)
        case Kind.DATA_CONFIG if path.endswith(("json", "jsonc")):
            yield node.of_settings(path, _settings(parse_json_with_comments(text)))
        case Kind.DATA_CONFIG:
            lists = {k: _scalars(value) for k, value in entries(compose(text)).items()}
            yield node.of_settings(path, lists)


def _of_script(script: str, line: int = 1) -> Iterator[Selection]:
    for command in commands(script):
        at, words = line + command.line - 1, command.words
        for name, _, value in (word.partition("=") for word in words):
            yield from _of_variable(name, value, at)
        # With each word's own spaces hidden, the spaces count the words.
        text = " ".join(word.replace(" ", "_") for word in words).removeprefix("@")
        for program, reader in () if command.runs_nothing else _PROGRAMS:
            if found := program.search(text):
                rest = words[text.count(" ", 0, found.end()) + 1 :]
                yield replace(reader(Arguments(rest)), line=at)
                break


def _of_variable(name: str, value: str, line: int) -> Iterator[Selection]:
    if reader := _VARIABLES.get(name):
        yield replace(reader(Arguments(words_of(value))), reach=Reach.SETTING, line=line)


def _of_workflow(text: str) -> Iterator[Selection]:
    pending, seen = [compose(text)], set()
    while pending:
        if (owner := pending.pop()) in seen:  # an alias
            continue
        seen.add(owner)
        pending += owner.value if isinstance(owner, yaml.SequenceNode) else []
        for key, value in entries(owner).items():
            pending.append(value)
            yield from _of_variable(key, scalar(value), first_line(value))
            if key in ("run", "command"):
                yield from _of_script(scalar(value), first_line(value))


def _of_tables(document: object, text: str) -> Iterator[Selection]:
    for keys in PYTEST_TABLES:
        if table := _table(document, *keys):
            words = {k: words_of(v) if isinstance(v, str) else _texts(v) for k, v in table.items()}
            yield pytest.of_settings(words)
    for name, profile in _table(document, "profile").items():
        yield nextest.of_profile(name, _settings(profile).get("default-filter", ()))
    for keys, value in leaves(document):
        if COMMAND_KEYS.intersection(keys):
            line = line_of(text, keys[-1])
            yield from _of_variable(keys[-1], value, line)
            yield from (replace(each, line=line) for each in _of_script(value))


def _of_package(path: str, text: str) -> Iterator[Selection]:
    package = parse_json_with_comments(text)
    for name, script in _table(package, "scripts").items():
        for each in _of_script(str(script)):
            yield replace(each, line=line_of(text, '"scripts"', f'"{name}"'))
    for key in ("jest", "mocha"):
        if table := _table(package, key):
            yield node.of_settings(path, _settings(table))


def _table(document: object, *keys: str) -> dict[str, object]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _settings(table: object) -> dict[str, list[str]]:
    return {key: _texts(value) for key, value in _table(table).items()}


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else "true" if item is True else "" for item in items]


def _scalars(value: yaml.Node) -> list[str]:
    return [*map(scalar, value.value if isinstance(value, yaml.SequenceNode) else [value])]
