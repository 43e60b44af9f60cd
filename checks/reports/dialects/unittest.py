"""The JUnit XML of unittest-xml-reporting: a suite for each class, with its passes first."""

import re
from collections import defaultdict
from collections.abc import Sequence

from flakewarden.checks.identity.ids import Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_SUBTEST = re.compile(r"(\w++) [\[(].*[\])]", re.DOTALL)
_HOOK = re.compile(r"((?:setUp|tearDown)(Class|Module)) \((?:__main__\.)?(.+)\)")
_UNLOADED = re.compile(r"unittest\.loader\.(?:_FailedTest|ModuleImportFailure)\b\.?(.*)")
_DATED = re.compile(r"[\w.<>]++-\d{14}")


class Unittest(Dialect):
    name = "unittest"

    def wrote(self, report: Report) -> bool:
        """A suite is named after its class and, unless told otherwise, the time."""
        suite = report.suites[0] if report.suites else {}
        name, file = suite.get("name", ""), suite.get("file", "")
        module = file.removesuffix(".py").replace("/", ".")
        by_file = file.endswith(".py") and name.startswith(module and f"{module}.")
        return (
            "errors" in suite
            and "hostname" not in suite
            and (by_file or bool(_DATED.fullmatch(name)))
        )

    def namer(self, report: Report, paths: Paths) -> Namer:
        def identity(case: ReportedTest, name: str) -> str:
            subtest = _SUBTEST.fullmatch(name) if case.classname else None
            return by_class(paths, case, subtest[1] if subtest else name)

        return identity

    def interpret(self, report: Report, paths: Paths) -> None:
        for case in report.cases:
            if not case.classname and (hook := _HOOK.fullmatch(case.name)):
                _read_hook(case, hook, paths)
            elif unloaded := _UNLOADED.fullmatch(case.classname):
                _set_file(case, f"{unloaded[1]}.{case.name}".lstrip("."), paths)
                case.blame("")
        tests = [case for case in report.cases if not case.outside]
        report.whole = _ran_on(tests)
        _fold(tests)


def _read_hook(case: ReportedTest, hook: re.Match[str], paths: Paths) -> None:
    """A module is no group of its tests, whose names start with module and class as one part."""
    method, kind, owner = hook.groups()
    _set_file(case, owner.rpartition(".")[0] if kind == "Class" else owner, paths)
    if case.faults:
        case.blame(owner if kind == "Class" else "")
    else:  # it skipped its tests
        case.rename(Notation.COLONS.join((owner, method)))


def _set_file(case: ReportedTest, module: str, paths: Paths) -> None:
    """The reported place is that of the test before it, or unittest's own."""
    case.file, case.line = paths.module(module) or paths.module(f"{module}.__init__"), None


def _ran_on(tests: Sequence[ReportedTest]) -> bool:
    """Whether a test ran after one that failed, which --failfast would not have allowed."""
    failed = [case for case in tests if case.faults]
    # Even then it goes on after a failing subtest, so any other failure is the one that tells.
    stoppers = {case.id for case in [c for c in failed if not _SUBTEST.fullmatch(c.name)] or failed}
    if len(stoppers) != 1:
        return True
    passes = defaultdict(list)  # in the order in which they ran
    for case in tests:
        if case.outcome == "passed":
            passes[case.classname].append(case.name)
    ordered = [names == sorted(names) for names in passes.values() if len(names) > 1]
    by_name = bool(ordered) and all(ordered)
    return any(
        case.classname != next(reversed(passes))
        or (by_name and passes[case.classname][-1] > case.name)
        for case in tests
        if case.id in stoppers and case.classname in passes
    )


def _fold(tests: Sequence[ReportedTest]) -> None:
    """Makes one entry of a test's subtests, and of its failure and that of its clean-up."""
    first: dict[tuple[str, int | None], ReportedTest] = {}
    for case in sorted(tests, key=lambda case: not case.faults):
        if case.outcome != "passed":
            kept = first.setdefault((case.id, case.line), case)
            if kept is not case:
                kept.faults += case.faults
                case.only_list()
