"""How jest, vitest, mocha and Playwright are told which tests to run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from posixpath import basename, dirname

from flakewarden.checks.review.code import Code
from flakewarden.checks.review.outline import Definition, Outline, may_define
from flakewarden.checks.review.selection.arguments import Arguments
from flakewarden.checks.review.selection.model import (
    UNKNOWN,
    Family,
    Filter,
    Reach,
    Selection,
    Target,
    only,
    signed,
    without,
)
from flakewarden.checks.review.selection.patterns import glob, search, under

Settings = Mapping[str, Sequence[str]]

_BOTH = (Family.SCRIPT, Family.BROWSER)
_FOCUS = re.compile(r"^f|\.only\b")
_LITERAL = re.compile(r"/(.+)/([a-z]*)", re.DOTALL)
_MAIN_CONFIG = re.compile(r"(?:\w+\.config|\.mocharc)\.\w+")
_REGEX = "(?:)"  # before a regular expression, where a glob could stand too
# Each flag with the setting that it stands for.
_FLAGS = {
    **{f"--{key}": key for key in ("testPathIgnorePatterns", "testNamePattern", "exclude")},
    **{f"--{key}": key for key in ("ignore", "grep", "fgrep")},
    **{"-t": "testNamePattern", "-g": "grep", "--grep-invert": "grepInvert"},
}


def of_command(arguments: Arguments, families: Sequence[Family] = _BOTH) -> Selection:
    inverted = {"invert": ["true"]} if arguments.has("--invert", "-i") else {}
    filters = [
        replace(each, option=flag)
        for flag, key in _FLAGS.items()
        for each in _filters(
            {key: arguments.values(flag, greedy="Patterns" in flag), **inverted}, ""
        )
    ]
    places = only("", arguments.places("--run", "--ci"), _is_in, by_place=True)
    return Selection(families, [*filters, *places])


def of_settings(path: str, settings: Settings, *, is_project: bool = False) -> Selection:
    folder, name = dirname(path), basename(path)
    family = Family.BROWSER if name.startswith("playwright.") else Family.SCRIPT
    is_main = not is_project and (name == "package.json" or _MAIN_CONFIG.fullmatch(name))

    def applies(target: Target) -> bool:
        project = target.id.project
        is_its = not project or project in settings.get("name", [project])
        return is_its and (not folder or target.path.startswith(f"{folder}/"))

    reach = Reach.SETTING if is_main else Reach.COMMAND
    return Selection([family], _filters(settings, folder), reach, applies=applies)


def of_config(outline: Outline) -> Iterator[Selection]:
    is_vites = basename(outline.path).startswith("vite")
    for code in (code for code in outline.code if code.kind == "object"):
        keys = [outer.text for outer in code.above() if outer.kind == "pair"]
        # Plugins, coverage and type checks have an `exclude` or an `ignore` of their own.
        if keys[:1] == ["test"] if is_vites else keys in ([], ["projects"]):
            pairs = (pair for pair in code.parts if pair.kind == "pair")
            settings = {pair.text: _values(pair.parts[0], outline) for pair in pairs}
            is_project = "projects" in keys or "workspace" in (*keys, *outline.path.split("."))
            found = of_settings(outline.path, settings, is_project=is_project)
            yield replace(found, line=code.line)


def of_tests(outline: Outline) -> Iterator[Selection]:
    focused = [each for each in outline.definitions.values() if _is_focused(each)]
    if focused:
        code = focused[0].code
        focus = Filter(code.name, partial(_is_out_of_focus, outline, focused), line=code.line)
        yield Selection(_BOTH, [focus], Reach.ALWAYS)


def _is_focused(definition: Definition) -> bool:
    options = (argument.option("only") for argument in definition.code.arguments)
    is_set = any(value and value.text == "true" for value in options)
    return is_set or _FOCUS.search(definition.code.name) is not None


def _is_out_of_focus(outline: Outline, focused: list[Definition], target: Target) -> bool:
    if not may_define(outline.path, target.test):  # Playwright's focus is of the whole run
        is_playwrights = any(code.text == "@playwright/test" for code in outline.code)
        return is_playwrights and target.family is Family.BROWSER
    test = outline.find(target.test)
    if test is None:
        return False
    around = [test.code, *test.code.above()]
    nearest = next((code for code in around if any(code is f.code for f in focused)), None)
    return nearest is None or any(nearest in each.code.above() for each in focused)


def _filters(settings: Settings, folder: str) -> list[Filter]:
    def fits_regex(pattern: str, target: Target) -> bool | None:
        return search(pattern.replace("<rootDir>", "^"), f"/{target.path}".removeprefix(root))

    def fits_file(pattern: str, target: Target) -> bool | None:
        if pattern.startswith(_REGEX):
            return search(pattern, f"/{target.path}")
        return glob(pattern.replace("<rootDir>", "."), target.path)

    def given(key: str) -> tuple[str, Sequence[str]]:
        return key, settings.get(key, ())

    root = f"/{folder}" if folder else ""
    by_title = without if "true" in settings.get("invert", ()) else only
    return [
        *without(*given("testPathIgnorePatterns"), fits_regex),
        *without(*given("modulePathIgnorePatterns"), fits_regex),
        *(
            f
            for key in ("exclude", "ignore", "testIgnore")
            for f in without(*given(key), fits_file)
        ),
        *(f for key in ("include", "testMatch", "spec") for f in signed(*given(key), fits_file)),
        *only(*given("testNamePattern"), _has_title),
        *without(*given("grepInvert"), _has_title),
        *by_title(*given("grep"), _has_title),
        *by_title(*given("fgrep"), lambda text, target: text in " ".join(target.id.path)),
    ]


def _is_in(place: str, target: Target) -> bool | None:
    return under(place, target.path) or place in target.path or glob(place, target.path)


def _has_title(pattern: str, target: Target) -> bool | None:
    if literal := _LITERAL.fullmatch(pattern):
        pattern = "(?i)" * ("i" in literal[2]) + literal[1]
    place = (target.id.project, target.id.container) if target.family is Family.BROWSER else ()
    found = search(pattern.removeprefix(_REGEX), " ".join((*place, *target.id.path)))
    # Playwright also looks in tags, which are no part of a name.
    return None if place and not found and "@" in pattern else found


def _values(code: Code, outline: Outline, depth: int = 2) -> list[str]:
    code = outline.resolved(code)
    if code.kind in ("array", "spread_element", "ternary_expression") and depth:
        return [value for part in code.parts for value in _values(part, outline, depth - 1)]
    if code.kind == "regex":
        texts = {part.kind: part.text for part in code.parts}
        return [_REGEX + "(?i)" * ("i" in texts.get("regex_flags", "")) + texts["regex_pattern"]]
    return [code.text if code.kind == "string" or code.text == "true" else UNKNOWN]
