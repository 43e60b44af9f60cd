"""`flakewarden inspect`: how we read these reports."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.bot.runner.checkout import Checkout, NoCheckout
from flakewarden.bot.runner.report_files import ReportFiles, as_written, require
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Report, ReportedTest, failures_of, summarise


class _Read(NamedTuple):
    """A report, with what its `testcase` elements said as they were written."""

    report: Report
    outcomes: Sequence[str]
    retried: int


@click.command()
@ci_flags.reports
@json_flag
def inspect(reports: tuple[str, ...], as_json: bool) -> None:
    """Show how test reports are read: counts, identities and signatures."""
    checkout = None
    try:
        checkout = Checkout.around(Path.cwd())
    except NoCheckout:
        pass
    except BadInput as error:
        print(f"flakewarden: tests are named without their repository: {error}", file=sys.stderr)
    files = ReportFiles(checkout)
    read: list[_Read] = []
    for file in require(reports):
        report = as_written(file)
        # Counted first: a dialect may read a failing case as a try, or as no result.
        outcomes = [case.outcome for case in report.cases]
        retried = sum(bool(case.earlier) for case in report.cases)
        read.append(_Read(files.identify(report, file), outcomes, retried))
    if as_json:
        tests = [
            _row(one.report, case) | {"outcome": outcome}
            for one in read
            for case, outcome in zip(one.report.cases, one.outcomes, strict=False)
        ]
        print_json({**_counts(read), "tests": tests})
        return
    for one in read:
        _describe(one)
    if len(read) > 1:
        print(f"In all: {_totals(read)}")


def _counts(reports: list[_Read]) -> dict[str, int]:
    outcomes = Counter(outcome for one in reports for outcome in one.outcomes)
    return {
        "cases": outcomes.total(),
        "failed": outcomes["failed"],
        "skipped": outcomes["skipped"],
        "retried": sum(one.retried for one in reports),
    }


def _totals(reports: list[_Read]) -> str:
    return ", ".join(
        f"{count:,} {'case' if (name, count) == ('cases', 1) else name}"
        for name, count in _counts(reports).items()
    )


def _row(report: Report, case: ReportedTest) -> dict[str, str | None]:
    digest = location = None
    if case.faults or case.earlier:
        from flakewarden.checks.signatures import sign

        signature = sign(failures_of(case, retried=not case.faults)[0])
        digest, location = signature.digest, signature.location
    return {
        "report": report.name,
        "id": case.id,
        "classname": case.classname,
        "name": case.name,
        "outcome": case.outcome,
        "digest": digest,
        "location": location,
    }


def _describe(read: _Read) -> None:
    report = read.report
    print(f"{report.name} ({report.framework or 'JUnit XML'}): {_totals([read])}")
    for case in report.cases:
        if faults := case.faults or case.earlier:
            said = (faults[0].message or faults[0].text).strip().partition("\n")[0]
            row = _row(report, case)
            print(f"  {'failed' if case.faults else 'failed, then passed'}: {case.id}")
            print(f"    {said[:200] or '(no message)'}")
            print(f"    location {row['location']}, digest {row['digest']}")
    results = summarise([report])
    for test in results.ambiguous:
        print(f"  several tests share this name: {test}")
    for test in results.possible_retries:
        print(f"  listed more than once, which may hide a retry: {test}")
    for problem in results.problems:
        print(f"  incomplete: {problem}")
