"""Records a pytest session for Flakewarden. It runs in the user's Python, 3.8 or later.

PYTEST_DONT_REWRITE: it has no assertions, and pytest would rewrite it on every run.
"""

from __future__ import annotations

import os
import sys
import time
from collections import defaultdict
from collections.abc import Generator
from json import dumps, loads  # bound now, since tests may replace them
from typing import Any

import pytest

FOLDER = "FLAKEWARDEN_RECORDS"
TESTS_FAILED = 1


def pytest_configure(config: Any) -> None:
    # `--help` and `--collect-only` run no tests, and a script may call them before those that do.
    listing = any(getattr(config.option, name, None) for name in ("help", "markers", "collectonly"))
    if FOLDER in os.environ and not listing:
        config.pluginmanager.register(Recorder(config), "flakewarden-recorder")
    if "FLAKEWARDEN_PROPERTIES" in os.environ:
        config.pluginmanager.import_plugin("flakewarden_hypothesis")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    """Keeps what each failed try said.

    Retry plugins relabel or drop a failed try's report, so it is copied as it is made.
    """
    made = yield
    if made.excinfo:
        return
    report = made.get_result()
    if report.failed:
        if item.config.getoption("tbstyle", None) in ("line", "no") and call.excinfo:
            # These styles drop the stack, from which a failure's location is read.
            stack = pytest.Item.repr_failure(item, call.excinfo, style="short")
            report.flakewarden_text = str(stack)
        item.flakewarden_tries = [*getattr(item, "flakewarden_tries", []), fault(report)]
    if report.when == "teardown" and hasattr(item, "flakewarden_tries"):
        report.flakewarden_tries = dumps(item.flakewarden_tries)  # xdist carries it over


def fault(report: Any) -> dict[str, str]:
    """What a failed report said.

    Worded as in pytest's JUnit XML, so that both give one signature.
    """
    text = getattr(report, "flakewarden_text", None) or str(report.longrepr)
    crash = getattr(report.longrepr, "reprcrash", None)
    message = crash.message if crash else text
    if report.when in ("setup", "teardown"):
        message = f'failed on {report.when} with "{message}"'
    return {"message": message, "text": text}


class Untouched(int):
    """An exit status that shows whether another plugin has set it again."""

    snapshots_passed = False

    def follow(self, snapshots: Any) -> None:
        """Lets syrupy set the status again if its snapshots are in order.

        syrupy ORs the status with itself in every session, and with what its `finish` gives.
        """
        finish = snapshots.finish

        def finish_and_note() -> Any:
            failed = finish()
            self.snapshots_passed = not failed
            return failed

        snapshots.finish = finish_and_note

    def __or__(self, other: int) -> int:
        is_syrupys, self.snapshots_passed = self.snapshots_passed, False
        return self if is_syrupys else int(self) | other


class Try:
    def __init__(self) -> None:
        self.outcome = ""
        self.faults: list[dict[str, str]] = []
        self.all_faults: list[dict[str, str]] = []
        self.again = False


class Recorder:
    def __init__(self, config: Any) -> None:
        self.config = config
        # Taken away, so that a pytest started by one of the tests is not recorded as well.
        self.folder = os.environ.pop(FOLDER)
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.tries: dict[str, Try] = defaultdict(Try)
        self.files: dict[str, str] = {}
        self.finished = self.failed = 0
        path = os.path.join(self.folder, f"{time.time_ns()}-{os.getpid()}.jsonl")  # noqa: PTH118
        self.file = open(path, "ab", buffering=0)  # noqa: PTH123, SIM115
        self.write(runner="pytest", runtime="py{}.{}".format(*sys.version_info), at=time.time_ns())

    def write(self, **row: Any) -> None:
        self.file.write(f"{dumps(row)}\n".encode())

    def write_test(self, nodeid: str, **row: Any) -> None:
        file, _, name = nodeid.partition("::")
        self.write(file=self.files.get(nodeid) or f"{self.root}/{file}", name=name, **row)

    def pytest_itemcollected(self, item: Any) -> None:
        # The id of a file outside the root folder does not say where the file is.
        self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.failed += 1
            self.write_test(report.nodeid, outcome="failed", faults=[fault(report)])
            self.write(problem=f"{report.nodeid or 'the session'} could not be collected")
        elif report.skipped:
            self.write_test(report.nodeid, outcome="skipped")

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        this = self.tries[report.nodeid]
        if report.outcome == "rerun":
            this.again = True
        elif report.failed:
            self.failed += 1
            this.faults.append(fault(report))
        elif report.when == "call" or report.skipped:
            this.outcome = "skipped" if report.skipped else "passed"
        this.all_faults = loads(getattr(report, "flakewarden_tries", "[]"))
        if report.when not in ("setup", "call", "teardown"):  # xdist reports for a dead worker
            self.write(problem=f"a worker crashed while running {report.nodeid}")
            this.faults, this.again = [fault(report)], False
            self.pytest_runtest_logfinish(report.nodeid, report.location)

    def pytest_runtest_logfinish(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        this = self.tries.pop(nodeid, Try())
        if this.again or not (this.outcome or this.faults):
            return
        self.finished += 1
        earlier = [one for one in this.all_faults if one not in this.faults]
        self.write_test(
            nodeid,
            outcome="failed" if this.faults else this.outcome,
            line=None if location[1] is None else location[1] + 1,
            faults=this.faults,
            earlier=earlier if this.faults or this.outcome == "passed" else [],
        )

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Generator[None, Any, None]:
        status = session.exitstatus
        if status == TESTS_FAILED:
            session.exitstatus = Untouched(status)
            if hasattr(snapshots := getattr(self.config, "_syrupy", None), "finish"):
                session.exitstatus.follow(snapshots)
        finished = yield
        if isinstance(session.exitstatus, Untouched):
            session.exitstatus = status
        elif session.exitstatus == TESTS_FAILED:
            self.write(problem="a pytest plugin failed the session")
        if problem := self.problem(session):
            self.write(problem=problem)
        self.write(end=not finished.excinfo)

    def problem(self, session: Any) -> str | None:
        option = self.config.option
        stop = session.shouldfail or session.shouldstop
        missing = session.testscollected - self.finished
        if stop or missing > 0 or 0 < (option.maxfail or 0) <= self.failed:
            return f"pytest stopped after {self.finished} of {session.testscollected} tests"
        if session.testsfailed > self.failed:
            return "a pytest plugin failed the session, as a coverage threshold does"
        if self.failed and getattr(option, "no_cov_on_fail", False):
            return "--no-cov-on-fail left the coverage unchecked"
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self.file.close()
        os.environ[FOLDER] = self.folder
