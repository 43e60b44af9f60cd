"""Playwright's JUnit XML, and our record of a Playwright run."""

import re
from dataclasses import replace
from functools import cache, partial

from flakewarden.checks.identity.ids import Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer, has_suite_for_each_script
from flakewarden.checks.reports.dialects.blocks import outwards_from
from flakewarden.checks.reports.model import CRASH, Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_CRASH = re.compile(r"^\s*Error: worker process exited unexpectedly", re.MULTILINE | re.IGNORECASE)
_HOOK_TIMED_OUT = re.compile(r'^\s*"(before|after)All" hook timeout of', re.MULTILINE)
_TEST_TIMED_OUT = re.compile(r"^\s*Test timeout of", re.MULTILINE)
_WORKER_TIMED_OUT = re.compile(r"^\s*Worker teardown timeout of", re.MULTILINE)
_STACK = re.compile(r"(?:^[ \t]+at .*\n?)+", re.MULTILINE)
_FRAME = re.compile(r"([^/\\(\s]+):(\d{1,9}):\d+\)?$", re.MULTILINE)
_OPENS = re.compile(r"\b(?:(before|after)All|\w+Each|(?<!\.)(?:test|it)(?:\.only|\.fail)?)\(")
_OPENS_BLOCK = re.compile(r"""\bdescribe[\w.]*\(\s*["'`]""")  # one with a title

# "before" or "after" all the tests of a block that is this deep in its file.
_Place = tuple[str, int]
_OWN = "", 0


class Playwright(Dialect):
    name = "playwright"
    in_policy = True
    notation = Notation.CHEVRON

    def wrote(self, report: Report) -> bool:
        return has_suite_for_each_script(report) and "id" in report.root

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)

    def accident(self, case: ReportedTest) -> None:
        texts = (fault.text for fault in case.faults if "unexpectedly" in fault.text.lower())
        if any(map(_CRASH.search, texts)):
            case.faults = (CRASH,)

    def interpret(self, report: Report, paths: Paths) -> None:
        """Its XML is never whole: a global or a worker's teardown fails without a trace in it."""
        failed = [] if report.recorded else report.failing
        is_skipping = any(case.outcome == "skipped" for case in report.cases)
        if failed and is_skipping and report.properties.isdisjoint(("skip", "fixme")):
            report.problems.append("Playwright left tests unrun")
        lines = cache(lambda file: paths.read(file).splitlines())
        for case in failed:
            report.cases += _take_shared(case, lines(case.file), paths)


def _take_shared(case: ReportedTest, source: list[str], paths: Paths) -> list[ReportedTest]:
    """Takes from a test the failures of its groups, which Playwright pins on it."""
    text, titles = case.faults[0].text, case.name.split(Notation.CHEVRON)[:-1]
    places = _places(text, case.file or "", source)
    shared = {
        _identity(paths, replace(case), Notation.CHEVRON.join(titles[:depth]))
        for phase, depth in places
        if phase
    }
    groups = [
        replace(case, id=group, outside=True, earlier=(), _name="")
        for group in sorted(shared | ({""} if _WORKER_TIMED_OUT.search(text) else set()))
    ]
    if shared and _OWN not in places:
        case.outcome = "skipped" if any(phase == "before" for phase, _ in places) else "passed"
        case.faults = case.earlier = ()
    return groups


def _places(text: str, file: str, source: list[str]) -> set[_Place]:
    """Where each error of a failure arose. One with no stack does not show its block."""
    places = {(phase, 0) for phase in _HOOK_TIMED_OUT.findall(text)}
    if _TEST_TIMED_OUT.search(text):
        places.add(_OWN)
    for stack in _STACK.findall(text):
        own = [int(at) for name, at in _FRAME.findall(stack) if f"/{file}".endswith(f"/{name}")]
        places.add(_place_of(source, own[-1]) if own else _OWN)
    return places


def _place_of(source: list[str], number: int) -> _Place:
    around = list(outwards_from(source, number))
    opened = next(filter(None, map(_OPENS.search, around)), None)
    blocks = sum(bool(_OPENS_BLOCK.search(line)) for line in around)
    return (opened[1], blocks) if opened and opened[1] else _OWN


def _identity(paths: Paths, case: ReportedTest, name: str) -> str:
    case.file = paths.file(case.classname)
    project = f"[{case.project}]" if case.project else ""
    parts = project, case.file, name.removeprefix(f"{project} ")
    return Notation.CHEVRON.join(filter(None, parts))
