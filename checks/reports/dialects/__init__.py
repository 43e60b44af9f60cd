"""How each producer of reports names its tests, and what its reports hide."""

from flakewarden.checks.identity.ids import outside
from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.reports.dialects.base import Dialect
from flakewarden.checks.reports.dialects.go import Go
from flakewarden.checks.reports.dialects.gradle import Gradle
from flakewarden.checks.reports.dialects.jest import Jest
from flakewarden.checks.reports.dialects.maven import Maven
from flakewarden.checks.reports.dialects.mocha import Mocha
from flakewarden.checks.reports.dialects.nextest import Nextest
from flakewarden.checks.reports.dialects.node_test import NodeTest
from flakewarden.checks.reports.dialects.playwright import Playwright
from flakewarden.checks.reports.dialects.pytest import Pytest
from flakewarden.checks.reports.dialects.rspec import RSpec
from flakewarden.checks.reports.dialects.unittest import Unittest
from flakewarden.checks.reports.dialects.unknown import Unknown
from flakewarden.checks.reports.dialects.vitest import Vitest
from flakewarden.checks.reports.model import Report
from flakewarden.checks.reports.paths import Paths

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect
    for dialect in (
        Pytest(),
        Jest(),
        Vitest(),
        Playwright(),
        Mocha(),
        Go(),
        Nextest(),
        Maven(),
        Gradle(),
        RSpec(),
        NodeTest(),
        Unittest(),
        Unknown(),
    )
}


def producer(report: Report) -> str:
    """The name of what wrote a JUnit report."""
    dialects, root_name = DIALECTS.values(), report.root.get("name")
    named = (one for one in dialects if one.root_name and one.root_name == root_name)
    shown = (one for one in dialects if report.entries and one.wrote(report))
    return next((one.name for found in (named, shown) for one in found), Unknown.name)


def dialect_of(report: Report) -> Dialect:
    return DIALECTS.get(report.framework) or DIALECTS[Unknown.name]


def identify(report: Report, paths: Paths) -> Report:
    """Gives each case its `id` and its `file` from the root, and each failure its subject."""
    dialect = dialect_of(report)
    namer = dialect.namer(report, paths)
    report.entries[:] = [
        case
        for entry in report.entries
        for case in (
            entry.spread() if entry.followers and not dialect.is_regular(entry) else [entry]
        )
    ]
    for case in report.entries:
        name = case.name
        is_the_suite = case.outside and not (case.classname or name)
        case.identify_as("" if is_the_suite else namer(case, name), name)
    for case in () if report.recorded else report.failing:
        for other in DIALECTS.values():
            if not case.outside:
                other.accident(case)
    dialect.interpret(report, paths)
    tests = Inventory(report.ids() if report.strays else ())
    for stray in report.strays:
        suite = stray.suites[-1] if stray.suites else ""
        stray.blame(suite if any(tests.in_group(outside(suite, dialect.notation))) else "")
    report.entries += report.strays
    for case in report.entries:
        if case.outside:
            case.rename(outside(case.id, dialect.notation_of(case)))
    return report
