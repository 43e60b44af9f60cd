"""Maven Surefire's and Failsafe's JUnit XML, and our record of them, which has the same names."""

import re
from collections.abc import Sequence
from functools import partial

from flakewarden.checks.reports.dialects.base import Namer, by_class
from flakewarden.checks.reports.dialects.jvm import Jvm, blame_class, sources
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_SCHEMA = re.compile(r"/(?:surefire|failsafe)-test-report[\w.-]*\.xsd")
_WITHOUT_CASE = re.compile(r"(\w+)(?:[({][^(){}]*[)}])?")
_MAKES_CASES = r"@(?:[\w.]+\.)?(?:ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b"


class Maven(Jvm):
    name = "maven"
    in_policy = True

    def wrote(self, report: Report) -> bool:
        schema = report.root.get("xsi:noNamespaceSchemaLocation", "")
        return bool(_SCHEMA.search(schema)) or "surefire.test.class.path" in report.properties

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_from_record, paths) if report.recorded else super().namer(report, paths)

    def interpret(self, report: Report, paths: Paths) -> None:
        for case in report.entries:
            if (case.faults or case.earlier) and not case.outside and _made_no_case(case, paths):
                blame_class(case)
        super().interpret(report, paths)

    def other_work(self, command: Sequence[str]) -> str | None:
        return (
            "Maven stops at the failing tests, and its reports do not say what was left to do."
            " It goes on past leased ones only with our extension, which needs `flakewarden run`"
            " in the same container, a JDK, and Maven's own MAVEN_OPTS left in place"
        )


def _from_record(paths: Paths, case: ReportedTest, name: str) -> str:
    """The record has the folder of the test's module in place of its file."""
    module, case.file = (case.file or "").replace("\\", "/"), None
    identity = by_class(paths, case, name)
    if found := sources(paths, case.classname):
        inside = paths.file(f"{module}/pom.xml").removesuffix("pom.xml") if found[1:] else ""
        case.file = min(found, key=lambda path: (not path.startswith(inside), path.count("/")))
    return identity


def _made_no_case(case: ReportedTest, paths: Paths) -> bool:
    """Whether a method failed to give its cases. A passing run has only those, and not this."""
    if not case.file or not (method := _WITHOUT_CASE.fullmatch(case.name)):
        return False
    # No other method's body, and so no line that ends in a brace or a semicolon, comes between.
    between = r"(?:(?![;}][ \t]*\n|\bvoid\s+\w+\(|\bfun\s+\w+\().){0,2000}?"
    declaration = rf"{_MAKES_CASES}{between}(?:\bvoid|\bfun|>)\s+{method[1]}\s*\("
    return bool(re.search(declaration, paths.read(case.file), re.DOTALL))
