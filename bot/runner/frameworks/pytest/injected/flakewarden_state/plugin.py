"""pytest's hooks: when to start watching, when to undo, and the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from io import FileIO
from json import JSONEncoder
from typing import Any

import pytest

from .collection import ByCollection
from .following import Reader
from .places import PROJECT, Place, root
from .project import Project
from .stages import COLLECTION, STAGES, STAGES_AT_IMPORT, STATEMENTS, ByChanges, ByStatements

_MOST_CHANGES = 2000
_dumps = JSONEncoder(separators=(",", ":")).encode  # a test may change the class's own


def attach(
    config: Any,
    plan: Any,
    is_the_test: Callable[[Any], bool],
    identity: Callable[[Any], str],
    temporary: Mapping[str, str],
) -> None:
    """Follows the plan's orders about state, from here on."""
    project = Project(plan["worktree"], temporary)
    config.pluginmanager.register(_Plugin(plan, project, is_the_test, identity))


def _parameters(item: Any) -> dict[str, Any]:
    return getattr(getattr(item, "callspec", None), "params", {})


class _Plugin:
    def __init__(
        self,
        plan: Any,
        project: Project,
        is_the_test: Callable[[Any], bool],
        identity: Callable[[Any], str],
    ) -> None:
        self._plan, self._is_the_test, self._identity = plan, is_the_test, identity
        self._orders, self._project = plan["trace"]["state"], project
        stages = STAGES_AT_IMPORT if self._orders["at_import"] else STAGES
        self._stage = stages[self._orders["stage"]]
        self._targets: list[Any] | None = None  # the items before which the state is undone
        self._reader = Reader(self._project)
        self._fixtures: dict[str, Place] = {}  # the values of those that outlast a test
        self._open: ByChanges | ByStatements | None = None
        self._finished: list[ByChanges | ByStatements | ByCollection] = []
        if self._stage == COLLECTION:
            self._collection = ByCollection(self._project, plan)
            self._finished.append(self._collection)
        self._answer()  # so that a run which breaks down still tells of the other stages

    def _begin(self) -> ByChanges | ByStatements:
        if self._stage == STATEMENTS:
            return ByStatements(self._project, self._orders)
        return ByChanges(self._project, self._plan["output"], self._stage, self._orders)

    def _finish(self) -> None:
        if self._open:
            self._open.finish()
            self._finished.append(self._open)
            self._open = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if self._stage == COLLECTION and type(collector) is pytest.Module:
            file = self._identity(collector).partition("::")[0]
            if file != self._plan["test"].partition("::")[0]:
                self._open = self._begin()
        report = (yield).get_result()
        if self._stage == COLLECTION and self._open:
            self._finish()
            self._collection.collected(collector, report.result)

    def pytest_collection_finish(self, session: Any) -> None:
        if self._stage == COLLECTION:  # the other tests might make the same change again
            session.items[:] = filter(self._is_the_test, session.items)

    # Outermost, where pytest's own changes to warnings and streams are not in force.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        if self._targets is None:
            self._targets = self._find_targets(item.session.items)
        if self._targets and item is self._targets[0]:
            self._finish()
            del self._targets[0]
            if not (self._orders["undo"] or self._orders["follow"]):
                self._reader.start()
            yield
            self._reader.stop()
            if not self._targets:
                self._answer(self._reader.words(item.name.partition("[")[0]), self._reader.words())
            return
        if self._targets and not self._open and self._stage != COLLECTION:
            self._open = self._begin()
            for place in self._fixtures.values():
                self._open.add(place)
            for name, value in _parameters(self._targets[0]).items():
                self._open.add(
                    root(name, "fixture", PROJECT, value, what="parameter", subject=name)
                )
        yield

    def _find_targets(self, items: list[Any]) -> list[Any]:
        """The test's first case or, if they are repeated, the last execution of each."""
        cases = [item for item in items if self._is_the_test(item)]
        if not self._plan["twice"]:
            return cases[:1]
        last = {item.nodeid: item for item in cases}
        # Cases whose names vary are repeated together, at the end.
        return [*last.values()] if len(last) < len(cases) else cases[len(cases) // 2 :][:1]

    def _enter(self, item: Any) -> None:
        if self._open:
            self._open.enter(self._identity(item))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> None:
        self._enter(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> None:
        self._enter(item)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: Any) -> None:
        self._enter(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        """Only the test's last execution counts: an earlier one may miss what was left out."""
        is_cut = isinstance(self._open, ByStatements) and self._orders["undo"]
        report = (yield).get_result()
        if is_cut and report.failed and call.when != "setup":
            report.outcome, report.longrepr = "passed", None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Any:
        account, name = self._open, fixturedef.argname
        if not (account and self._targets) or fixturedef.scope == "function":
            yield
            return
        clues = self._built_by(fixturedef)
        target = self._targets[0]
        asked = getattr(target, "fixturenames", [name])  # an old pytest's doctest has none
        is_shared = name in asked and request.node in target.listchain()
        with account.shared(**clues) if is_shared else nullcontext():
            outcome = yield
        if not outcome.excinfo and clues.get("fixture", {}).get("file"):
            self._fixtures[name] = root(name, "fixture", PROJECT, outcome.get_result(), **clues)
            account.add(self._fixtures[name])

    def _built_by(self, fixturedef: Any) -> dict[str, Any]:
        function, scope = fixturedef.func, fixturedef.scope
        is_pytests = getattr(function, "__module__", "").startswith("_pytest.")
        if is_pytests and "setup" in fixturedef.argname.lower():
            return {}  # it stands for setUpClass or the like
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        fixture = {"name": fixturedef.argname, "scope": scope}
        code = getattr(function, "__code__", None)
        if code and (file := self._project.file(code.co_filename)):
            fixture.update(file=file, line=code.co_firstlineno)
        return {"fixture": fixture}

    def _answer(self, *words: set[str]) -> None:
        changes = [change for account in self._finished for change in account.listed(*words)]
        answer = {"state": {"changes": changes[:_MOST_CHANGES], "stages": len(STAGES)}}
        with FileIO(f"{self._plan['output']}/traced-state.json", "w") as file:
            file.write(_dumps(answer).encode())
