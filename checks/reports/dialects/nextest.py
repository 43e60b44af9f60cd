"""cargo-nextest's JUnit XML."""

import re
from collections.abc import Sequence

from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class
from flakewarden.checks.reports.dialects.cargo import Crates
from flakewarden.checks.reports.model import HANG, Report, ReportedTest, grouped
from flakewarden.checks.reports.paths import Paths

_SETUP_SCRIPT = "@setup-script:"
_STRESS = "@stress-"
# A run that is cancelled passes the signal on to its tests, and writes them as aborts.
_STOPPED = re.compile(
    r"process aborted with (?:signal \d+ \(SIG(?:TERM|INT|HUP|QUIT)\)|code 0xc000013a)"
)
_PATIENCE = 60  # seconds after which nextest itself calls a test slow


class Nextest(Dialect):
    name = "nextest"
    in_policy = True
    root_name = "nextest-run"
    shows_retries = True

    def wrote(self, report: Report) -> bool:
        first = report.entries[0]
        suites = tuple(suite.partition(_STRESS)[0] for suite in first.suites)
        return "uuid" in report.root and suites == (first.classname.partition(_STRESS)[0],)

    def namer(self, report: Report, paths: Paths) -> Namer:
        crates = Crates(paths)

        def identity(case: ReportedTest, name: str) -> str:
            identity = by_class(paths, case, name)
            case.file = crates.file(case.classname, name)
            return identity

        return identity

    def interpret(self, report: Report, paths: Paths) -> None:
        for case in report.cases:
            if case.classname.startswith(_SETUP_SCRIPT):
                _read_script(case)
            elif case.faults:
                _read_failure(case, report)
        if is_stress_run(report):
            _fold_rounds(report.cases)

    def exit_code(self, failed: int, command: Sequence[str]) -> int:
        return 100

    def other_work(self, command: Sequence[str]) -> str | None:
        if "llvm-cov" in command and "--no-report" not in command:
            return (
                "cargo llvm-cov makes no report once a test has failed; pass it --no-report,"
                " and run `cargo llvm-cov report` as the next step"
            )
        return None


def is_stress_run(report: Report) -> bool:
    return any(_STRESS in suite.get("name", "") for suite in report.suites)


def _read_script(case: ReportedTest) -> None:
    if case.faults and not _STOPPED.match(case.faults[0].message):
        case.blame("")
    else:
        case.only_list()


def _read_failure(case: ReportedTest, report: Report) -> None:
    fault = case.faults[0]
    if fault.type == "flaky failure":
        # It passed on a retry. Its failed tries fail the command, by `flaky-result`.
        case.outcome, case.faults, case.earlier = "passed", case.earlier, ()
    elif _STOPPED.match(fault.message):
        if case.seconds > _PATIENCE:
            case.faults = (HANG,)
        else:
            case.only_list()
            report.problems.append("nextest was cancelled while tests were running")


def _fold_rounds(cases: Sequence[ReportedTest]) -> None:
    """Makes one result of a test's rounds. Its failures fail the command though it also passed."""
    rounds = (case for case in cases if case.outcome != "listed" and not case.outside)
    for first, *later in grouped(rounds, lambda case: (case.classname, case.name)):
        for case in later:
            first.faults, first.earlier = first.faults + case.faults, first.earlier + case.earlier
            if case.outcome == "passed":
                first.outcome = "passed"
            case.only_list()
