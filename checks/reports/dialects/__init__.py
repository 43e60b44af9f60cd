"""How each producer of reports names its tests, and what its reports hide."""

from collections.abc import Mapping

from flakewarden.checks.reports.dialects.base import Dialect
from flakewarden.checks.reports.dialects.jest import Jest
from flakewarden.checks.reports.dialects.playwright import Playwright
from flakewarden.checks.reports.dialects.pytest import Pytest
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
        Unknown(),
    )
}


def producer(root: Mapping[str, str], report: Report) -> str:
    """The name of what wrote a JUnit report whose root element has these attributes."""
    dialects = DIALECTS.values()
    named = (one for one in dialects if one.root_name and one.root_name == root.get("name"))
    shown = (one for first in report.cases[:1] for one in dialects if one.wrote(root, first))
    return next((one.name for one in (*named, *shown)), Unknown.name)


def dialect_of(report: Report) -> Dialect:
    return DIALECTS.get(report.framework) or DIALECTS[Unknown.name]


def identify(report: Report, paths: Paths) -> Report:
    """Gives each case its `id`, and its `file` from the repository's root."""
    namer = dialect_of(report).namer(report, paths)
    for case in report.cases:
        name = case.name
        case.identify_as(namer(case, name), name)
    return report
