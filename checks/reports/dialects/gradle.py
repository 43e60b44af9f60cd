"""Gradle's JUnit XML. It shows neither an early stop nor, in Gradle 9, a worker that died."""

import re
from collections.abc import Collection, Sequence
from itertools import dropwhile, filterfalse, pairwise

from flakewarden.checks.reports.dialects.jvm import Jvm
from flakewarden.checks.reports.model import Report, ReportedTest, grouped
from flakewarden.checks.reports.paths import Paths

# No other producer has them in this order.
_ATTRIBUTES = ["name", "tests", "skipped", "failures", "errors", "timestamp", "hostname", "time"]
_PROCESS = re.compile(r"Gradle Test (?:Executor \d+|Run .*)")
# A method's name is one test's. A display name, such as "[1] true", may be that of several.
_METHOD = re.compile(r"\w+(?:\[\d+\])?|[^\[(][^(]*\(\)|\w+\([\w, \[\]]+\)")
_PROGRAM = re.compile(r"(?:.*[/\\])?gradlew?(?:\.bat)?")
_BUILD_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_TAKES_A_VALUE = re.compile(
    r"-[bcDgIPpx]|--(?:tests|exclude-task|project-dir|build-file|settings-file|init-script|console"
    r"|gradle-user-home|include-build|max-workers|priority|project-cache-dir|project-prop"
    r"|system-prop|warning-mode|configuration-cache-problems|dependency-verification)"
)
# These end before the tests start, or are tests.
_ONLY_TESTS = re.compile(r"(?:[\w.:-]*:)?(?:test|\w+Test|clean\w*|classes|\w+Classes|compile\w+)")


class Gradle(Jvm):
    name = "gradle"

    def wrote(self, report: Report) -> bool:
        return list(report.root) == _ATTRIBUTES

    def accident(self, case: ReportedTest) -> None:
        if _PROCESS.fullmatch(case.classname):
            case.blame("")
        else:
            super().accident(case)

    def interpret(self, report: Report, paths: Paths) -> None:
        tries = (c for c in report.cases if c.outcome != "skipped" and _METHOD.fullmatch(c.name))
        for *before, last in grouped(tries, lambda case: (case.classname, case.name)):
            for case in before:
                last.earlier += case.earlier + case.faults
                case.only_list()
        super().interpret(report, paths)

    def own_command(self, files: Collection[str]) -> str | None:
        if not any(file in files for file in _BUILD_FILES):
            return None
        return (
            f"{'./gradlew' if 'gradlew' in files else 'gradle'} test --continue; mkdir {{junit}}; "
            "find . -path '*/test-results/*.xml' -exec cp {} {junit} ';'"
        )

    def other_work(self, command: Sequence[str]) -> str | None:
        words = list(dropwhile(lambda word: not _PROGRAM.fullmatch(word), command))
        arguments = (
            word for before, word in pairwise(words) if not _TAKES_A_VALUE.fullmatch(before)
        )
        if not (tasks := [word for word in arguments if not word.startswith("-")]):
            return "Gradle's tasks are not in the command; run it directly, and name them"
        if "--fail-fast" in words:
            return "--fail-fast ends the tests at the first failure; leave it out"
        if other := next(filterfalse(_ONLY_TESTS.fullmatch, tasks), None):
            return (
                f"`{other}` may have been cut short by the failing tests, or have failed too;"
                " run the test tasks in a command of their own, with --continue"
            )
        if "--continue" not in words:
            return "Gradle starts no other test task after one has failed; pass --continue"
        return None
