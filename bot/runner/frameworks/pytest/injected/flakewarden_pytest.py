"""Records a pytest session for Flakewarden. It runs in the user's Python, 3.8 or later."""

from __future__ import annotations

import os
import re
import traceback
from collections import defaultdict
from collections.abc import Generator
from json import loads  # bound now, since tests may replace it
from pathlib import Path
from typing import Any

import pytest
from flakewarden_record import FOLDER, Record, dumps  # type: ignore[import-not-found]

THE_SUITE = {"outside": True}
ONLY_SUBTESTS = re.compile(r"contains \d+ failed subtests?")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    """Records a conftest.py that cannot be imported, which ends pytest before it is configured."""
    loaded = yield
    error = loaded.excinfo and loaded.excinfo[1]
    if FOLDER in os.environ and type(error).__name__ == "ConftestImportFailure":
        cause, record = error.__cause__, Record()
        lines = traceback.format_exception(type(cause), cause, cause.__traceback__)
        said = {"message": lines[-1].strip(), "text": "".join(lines)}
        record.write(
            **group(early_config, Path(error.path).parent), outcome="failed", faults=[said]
        )
        record.write(end=True)
        record.close()


def pytest_configure(config: Any) -> None:
    # `--help` and `--collect-only` run no tests, and a script may call them before those that do.
    listing = any(getattr(config.option, name, None) for name in ("help", "markers", "collectonly"))
    if FOLDER in os.environ and not listing:
        recorder = Recorder(config)
        config.pluginmanager.register(recorder, "flakewarden-recorder")
        if config.option.maxfail:
            config.pluginmanager.register(PastLeases(recorder), "flakewarden-past-leases")
    if "FLAKEWARDEN_PROPERTIES" in os.environ:
        config.pluginmanager.import_plugin("flakewarden_hypothesis")


def root_of(config: Any) -> Path:
    return Path(getattr(config, "rootpath", None) or config.rootdir)


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def group(config: Any, path: Path, name: str = "") -> dict[str, Any]:
    """A folder, a file or a class in it, as the record names what fails outside its tests."""
    if not path.is_dir():
        return {"file": str(path), "name": name, "outside": True}
    return THE_SUITE if path == root_of(config) else {"file": f"{path}/", "outside": True}


def sharers(fixture: Any, request: Any) -> dict[str, Any] | None:
    """The group whose tests share a fixture. None if it is one test's own."""
    node, config = request.node, request.config
    if isinstance(node, pytest.Item) or getattr(config, "flakewarden_shares_nothing", False):
        return None
    if fixture.scope in ("class", "module"):
        return group(config, Path(path_of(node)), node.nodeid.partition("::")[2])
    file, _, name = fixture.baseid.partition("::")  # where it is defined
    return group(config, root_of(config) / file, name)


def subjects(error: BaseException) -> list[dict[str, Any] | None]:
    """Whose error of set-up or teardown this is: a group's, or with None the test's own.

    pytest reports it for whichever test comes first or last. Only the stack shows the fixture.
    """
    if "BaseExceptionGroup" in (kind.__name__ for kind in type(error).__mro__):
        return [one for inner in getattr(error, "exceptions", ()) for one in subjects(inner)]
    subject = None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        is_pytests = frame.f_globals.get("__name__") == "_pytest.fixtures"
        if is_pytests and frame.f_code.co_name in ("execute", "finish"):
            subject = sharers(frame.f_locals["self"], frame.f_locals["request"])
    return [subject]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    """Keeps what each failed try said, and whose failure it was.

    Retry plugins relabel or drop a failed try's report, so it is copied as it is made. Texts are
    what xdist carries over.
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
        if call.excinfo and report.when != "call":
            report.flakewarden_subjects = dumps(subjects(call.excinfo.value))
        item.flakewarden_tries = [*getattr(item, "flakewarden_tries", []), *blame(report)]
    if report.when == "teardown" and hasattr(item, "flakewarden_tries"):
        report.flakewarden_tries = dumps(item.flakewarden_tries)


def blame(report: Any) -> list[list[Any]]:
    """Each subject of a failed report, with what it said."""
    if ONLY_SUBTESTS.fullmatch(str(report.longrepr)):
        return []
    return [
        [one, fault(report)] for one in loads(getattr(report, "flakewarden_subjects", "[null]"))
    ]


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


class Try:
    def __init__(self) -> None:
        self.outcome = ""
        self.blamed: list[list[Any]] = []
        self.ever_blamed: list[list[Any]] = []  # in the tries before it too
        self.again = False


class Recorder:
    def __init__(self, config: Any) -> None:
        self.config, self.record, self.root = config, Record(), root_of(config)
        self.tries: dict[str, Try] = defaultdict(Try)
        self.files: dict[str, str] = {}
        self.running: dict[str, Any] | None = None
        self.told: list[list[Any]] = []  # of the groups
        self.finished = self.failed = 0

    def test(self, nodeid: str) -> dict[str, Any]:
        file, _, name = nodeid.partition("::")
        return {"file": self.files.get(nodeid) or f"{self.root}/{file}", "name": name}

    def collector(self, nodeid: str) -> dict[str, Any]:
        named = self.test(nodeid)
        return group(self.config, Path(named["file"]), named["name"])

    def pytest_collectstart(self, collector: Any) -> None:
        if isinstance(collector, pytest.File):
            self.record.start(self.collector(collector.nodeid))

    def pytest_itemcollected(self, item: Any) -> None:
        # The id of a file outside the root folder does not say where the file is.
        self.files[item.nodeid] = path_of(item)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        yield
        if isinstance(collector, pytest.File):
            self.record.write(**self.collector(collector.nodeid), done=True)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.failed += 1
            self.record.write(
                **self.collector(report.nodeid), outcome="failed", faults=[fault(report)]
            )
        elif report.skipped:
            self.record.write(**self.test(report.nodeid), outcome="skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.running = self.test(nodeid)
        self.record.start(self.running)

    def hand_over(self, ended: dict[str, Any] | None, started: dict[str, Any] | None) -> None:
        """Notes that a shared fixture starts or ends, so that its crash is not the test's."""
        if ended and started:
            self.record.write(**ended, done=True)
            self.record.start(started)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function" or not (shared := sharers(fixturedef, request)):
            yield
            return
        # Finalizers run last to first, so the fixture's own come between these two.
        request.addfinalizer(lambda: self.hand_over(shared, self.running))
        self.hand_over(self.running, shared)
        yield
        self.hand_over(shared, self.running)
        request.addfinalizer(lambda: self.hand_over(self.running, shared))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        this = self.tries[report.nodeid]
        if report.outcome == "rerun":
            this.again = True
        elif report.failed:
            self.failed += 1
            this.blamed += blame(report)
        elif report.when == "call" or report.skipped:
            this.outcome = "skipped" if report.skipped else "passed"
        this.ever_blamed = loads(getattr(report, "flakewarden_tries", "[]"))
        if report.when not in ("setup", "call", "teardown"):  # xdist reports for a dead worker
            this.blamed, this.again = [[None, {"crash": True}]], False
            self.pytest_runtest_logfinish(report.nodeid, report.location)

    def pytest_runtest_logfinish(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        this, test, self.running = self.tries.pop(nodeid, Try()), self.test(nodeid), None
        if this.again or not (this.outcome or this.blamed):
            self.record.write(**test, done=True)
            return
        self.finished += 1
        earlier = [one for one in this.ever_blamed if one not in this.blamed]
        self.write_groups(this.blamed, "failed", "faults")
        self.write_groups(earlier, "passed", "earlier")
        faults = [said for subject, said in this.blamed if not subject]
        outcome = "failed" if faults else this.outcome or "listed"
        self.record.write(
            **test,
            outcome=outcome,
            line=None if location[1] is None else location[1] + 1,
            faults=faults,
            earlier=[said for subject, said in earlier if not subject and outcome != "skipped"],
        )

    def write_groups(self, blamed: list[list[Any]], outcome: str, key: str) -> None:
        """Once each, though pytest repeats a failed set-up for every test that needs it."""
        for subject, said in blamed:
            if subject and (told := [subject, outcome, said["message"]]) not in self.told:
                self.told.append(told)
                self.record.write(**subject, outcome=outcome, **{key: [said]})

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtestloop(self, session: Any) -> Generator[None, Any, None]:
        """Sets leased failures aside before any plugin, such as pytest-cov, weighs the session."""
        ended = yield
        only_tests = not ended.excinfo and self.failed and not self.problem(session)
        if only_tests and self.record.are_leased():
            self.record.write(set_aside=True)
            session.testsfailed = self.failed = 0

    def pytest_internalerror(self, excrepr: Any, excinfo: Any) -> None:
        said = {"message": excinfo.exconly(), "text": str(excrepr)}
        self.record.write(**THE_SUITE, outcome="failed", faults=[said])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Generator[None, Any, None]:
        finished = yield
        if problem := self.problem(session):
            self.record.write(problem=problem)
        self.record.write(end=not finished.excinfo)

    def problem(self, session: Any) -> str | None:
        if session.shouldfail or session.shouldstop or session.testscollected > self.finished:
            most = self.config.option.maxfail
            cause = ", as -x or --maxfail asks" if most and self.failed >= most else ""
            return f"pytest stopped after {self.finished} of {session.testscollected} tests{cause}"
        if session.testsfailed > self.failed:
            return "a pytest plugin failed the session, as a coverage threshold does"
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self.record.close()


class PastLeases:
    """Keeps leased failures from counting towards `-x`. xdist's workers count their own."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.all_leased = recorder, True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        config = self.recorder.config
        if report.failed and self.all_leased and not config.pluginmanager.has_plugin("dsession"):
            own = self.recorder.test(report.nodeid)
            rows = [
                {**(one or own), "outcome": "failed", "faults": [said]}
                for one, said in blame(report)
            ]
            self.all_leased = not rows or self.recorder.record.are_leased(rows)
            config.option.maxfail += self.all_leased
