"""Retries in INI and TOML files: pytest's settings, and the commands of tox and its kin."""

import configparser
from collections.abc import Iterator
from dataclasses import replace

from flakewarden.checks.review.model import Mark
from flakewarden.checks.review.settings import leaves, line_of, setting_marks
from flakewarden.checks.review.shell import shell_marks
from flakewarden.checks.semantic.syntax import DoesNotParse, parse_toml

PYTEST_TABLES = {
    *(("pytest",), ("tool:pytest",)),
    *(("tool", "pytest"), ("tool", "pytest", "ini_options")),
}
COMMAND_KEYS = {"scripts", "tasks", "commands", "setenv", "set_env", "test-command"}


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:  # the latter: a key with no value goes on
        raise DoesNotParse("not an INI file") from error
    return {name: dict(parser[name]) for name in parser.sections()}


def ini_marks(text: str) -> Iterator[Mark]:
    return _python_marks(parse_ini(text), text)


def toml_marks(text: str) -> Iterator[Mark]:
    return _python_marks(parse_toml(text), text)


def _python_marks(document: object, text: str) -> Iterator[Mark]:
    for keys, value in leaves(document):
        is_pytests = keys[:-1] in PYTEST_TABLES
        if is_pytests and keys[-1] in ("reruns", "retries"):
            yield from setting_marks(keys, value, line_of(text, "pytest", keys[-1]))
        elif (is_pytests and keys[-1] == "addopts") or COMMAND_KEYS.intersection(keys):
            command = "pytest " + value.replace("\n", " ") if is_pytests else value
            for mark in shell_marks(command, 1, keys):
                flag = mark.what.strip("`") if mark.what.startswith("`") else keys[-1]
                yield replace(mark, line=line_of(text, keys[-1], flag))
