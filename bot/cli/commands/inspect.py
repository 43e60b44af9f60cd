"""`flakewarden inspect`: how we read these reports."""

import sys
from collections import Counter
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.report_files import ReportFiles, require
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Report, ReportedTest, failures_of, summarise


@click.command()
@click.argument(
    "reports",
    nargs=-1,
    required=True,
    metavar="REPORT...",
    help="JUnit XML files, folders or globs.",
)
@json_flag
def inspect(reports: tuple[str, ...], as_json: bool) -> None:
    """Show how test reports are read: counts, identities and signatures."""
    checkout = None
    with suppress(BadInput):
        checkout = Checkout.around(Path.cwd())
    files = ReportFiles(checkout)
    read = [files.read(file) for file in require(reports)]
    if as_json:
        tests = [_row(report, case) for report in read for case in report.cases]
        print_json({**_counts(read), "tests": tests})
        return
    if isinstance(sys.stdout, TextIOWrapper):  # a pipe on Windows cannot hold every test's name
        sys.stdout.reconfigure(errors="backslashreplace")
    for report in read:
        _describe(report)
    if len(read) > 1:
        print(f"In all: {_totals(read)}")


def _counts(reports: list[Report]) -> dict[str, int]:
    cases = [case for report in reports for case in report.cases]
    outcomes = Counter(case.outcome for case in cases)
    return {
        "cases": len(cases),
        "failed": outcomes["failed"],
        "skipped": outcomes["skipped"],
        "retried": sum(bool(case.earlier) for case in cases),
    }


def _totals(reports: list[Report]) -> str:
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


def _describe(report: Report) -> None:
    print(f"{report.name} ({report.framework or 'JUnit XML'}): {_totals([report])}")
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
