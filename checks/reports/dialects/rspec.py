"""The JUnit XML of rspec_junit_formatter.

It is never whole: an example that calls `exit` is written as a pass, and the rest are left out.
"""

import re
from collections.abc import Collection
from functools import cache

from flakewarden.checks.reports.dialects.base import Dialect
from flakewarden.checks.reports.dialects.blocks import outwards_from
from flakewarden.checks.reports.model import Fault, Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_OUTSIDE = Fault(message="an error occurred outside of examples; only RSpec's output shows it")
# An example with no title is named after its matcher, or else, if it fails first, after its line.
_UNNAMED = re.compile(r"\bexample at \S+\.rb:\d++$")
_FRAME = re.compile(r"^(.+?\.rb):(\d{1,9}):in [`']block ", re.MULTILINE)
_BLOCK = re.compile(
    r"(?:\w++\.)?(?:(?:\w++_)?before\b\(? *+(?P<shared>:all|:context)?"
    r"|(?:it|its|specify|example|scenario|after|around|let|subject|def)\b)"
)
_UNCOUNTING_FORMATTER = re.compile(r"^ {4}rspec_junit_formatter \((0\.[0-4]\.\d++)\)", re.MULTILINE)


class RSpec(Dialect):
    name = "rspec"
    root_name = "rspec"

    def wrote(self, report: Report) -> bool:
        """Under parallel_tests the name ends in the number of the process."""
        return re.fullmatch(r"rspec\d++", report.root.get("name", "")) is not None

    def own_command(self, files: Collection[str]) -> str | None:
        if ".rspec" not in files:
            return None
        launcher = "bundle exec " if "Gemfile" in files else ""
        return f"{launcher}rspec --format RspecJunitFormatter --out {{junit}}"

    def interpret(self, report: Report, paths: Paths) -> None:
        failed = report.failing
        lines_of = cache(lambda file: paths.read(file).splitlines())
        for case in failed:
            if _UNNAMED.search(case.name) or any(
                _is_in_shared_hook(lines_of(paths.file(file)), int(line))
                for file, line in _FRAME.findall(case.faults[0].text)[-1:]
            ):
                case.blame(case.classname)
        if report.root.get("errors", "0") != "0":
            report.cases.append(ReportedTest("", "", "failed", faults=(_OUTSIDE,), outside=True))
        elif failed and (lock := paths.ending("Gemfile.lock")):
            report.problems += (
                f"rspec_junit_formatter {version} hides errors outside of examples; 0.5 does not"
                for version in _UNCOUNTING_FORMATTER.findall(paths.read(lock))
            )


def _is_in_shared_hook(lines: list[str], number: int) -> bool:
    """Whether a line is in a `before(:context)`, whose error is written for each example."""
    block = next(filter(None, map(_BLOCK.match, outwards_from(lines, number))), None)
    return bool(block and block["shared"])
