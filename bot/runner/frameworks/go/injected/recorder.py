"""Turns the events of `go test -json` into our record.

A failure has the text that gotestsum's JUnit XML gives it, and a package's own is a case named
TestMain as it is there. The dialect then reads both alike, and they have one signature.
"""

import re
import time
from collections.abc import Callable, Container
from datetime import datetime
from typing import Any

from .arguments import BENCHMARK

Event = dict[str, Any]

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CACHED = re.compile(r"ok +\t\S+\t\(cached\)")
_VERDICT = re.compile(r"(?:PASS|FAIL)\r?\n")
_RACE = "WARNING: DATA RACE\n"
_GO_SAYS = re.compile(r"coverage: |FAIL\t|exit status 1$")
# Go hides the exit code of a package with a failing test, so only words show that TestMain failed.
_TROUBLE = re.compile(
    r"(?i)error|fail|fatal|panic|leak|cannot|can't|could ?n[o']t|unable|refused|denied|timed? ?out"
    r"|deadline|no such|not found|exit status|signal: |\*\*\* Test|data race"
)


def parent_of(name: str, among: Container[str]) -> str:
    """The nearest of these that the test is a subtest of. A title may hold slashes of its own."""
    while (name := name.rpartition("/")[0]) and name not in among:
        pass
    return name


class _Package:
    """One process of a package's tests. The package itself is the test with the empty name."""

    def __init__(self, row: Event, write: Callable[[Event], None]) -> None:
        self._row, self._write = row, write
        self._output: dict[str, list[str]] = {"": []}  # of what has not ended
        self._below: dict[str, list[list[str]]] = {}  # of each top-level test's subtests
        self._busy: dict[str, set[str]] = {}  # each test's running subtests
        self._failed: set[str] = set()
        self._failed_below: set[str] = set()
        self._has_panicked = False
        # Go says only at the end that it replayed the results, and it never replays a failure.
        self._held: list[Event] = []

    def add(self, action: str, name: str, event: Event) -> None:
        if name.startswith(BENCHMARK):
            # One that fails after its first round is named with the number of processors.
            is_known = action == "run" or name in self._output
            name = name if is_known else re.sub(r"-\d+$", "", name)
            if action != "output":
                self._pass_benchmarks(name, event)
        elif not name and _VERDICT.fullmatch(event.get("Output", "")):
            self._pass_benchmarks("", event)
        if action == "output":
            # What comes after a test's result, such as a panic, may have no test to go to.
            self._output.get(name, self._output[""]).append(event["Output"])
        elif action == "start":
            self._mark("", event)
        elif action in ("run", "cont"):
            self._begin(name, event)
        elif action == "pause" or action in _OUTCOMES:
            self._suspend(name, event)
            if action in _OUTCOMES:
                self._result(name, _OUTCOMES[action])

    def end(self, action: str, build_output: str) -> None:
        own = self._output.pop("")
        verdict = max((at for at, line in enumerate(own) if _VERDICT.fullmatch(line)), default=None)
        is_early = verdict is None and self._failed and not self._output
        for name, lines in list(self._output.items()):
            # Before Go 1.20, a result that follows output with no newline is not seen as one.
            said = re.search(rf"--- (PASS|SKIP): {re.escape(name)} \(", "".join(lines))
            self._mark(name, None)
            self._result(name, _OUTCOMES[said[1].lower()] if said else "failed")
        if action == "fail":
            last = own if verdict is None else own[verdict + 1 :]
            last = [line for line in last if not _GO_SAYS.match(line)]
            if not self._failed:
                self._write(self._failure("TestMain", [build_output, *own]))
            elif _RACE in own[:verdict]:  # Go names one outside the tests only if they all pass
                self._write(self._failure("TestMain", own[:verdict]))
            elif _TROUBLE.search("".join(last)):
                self._write(self._failure("TestMain", last))
            elif is_early and not self._has_panicked:
                self._write(self._failure("TestMain", ["its process ended between two tests"]))
        self._release(is_cached=bool(own and _CACHED.match(own[-1])))
        self._mark("", None)

    def abandon(self, *, was_stopped: bool) -> None:
        """For a package whose end never came. What was running has no result of its own."""
        self._release()
        for name in () if was_stopped else filter(None, self._output):
            self._write(self._row | {"name": name, "outcome": "listed"})

    def _pass_benchmarks(self, running: str, event: Event) -> None:
        """No event says that one has passed. They take turns, so it has once Go has moved on."""
        for name in reversed([one for one in self._output if one.startswith(BENCHMARK)]):
            if not f"{running}/".startswith(f"{name}/"):
                self._suspend(name, event)
                self._result(name, "passed")

    def _begin(self, name: str, event: Event) -> None:
        if name not in self._output:
            self._output[name] = []
            if "/" in name:
                self._below.setdefault(name.partition("/")[0], []).append(self._output[name])
        parent = parent_of(name, self._output)
        if not (busy := self._busy.setdefault(parent, set())):
            self._mark(parent, None)
        busy.add(name)
        self._mark(name, event)

    def _suspend(self, name: str, event: Event) -> None:
        self._mark(name, None)
        parent = parent_of(name, self._output)
        (busy := self._busy.get(parent, set())).discard(name)
        if not busy:
            self._mark(parent, event)

    def _mark(self, name: str, started_by: Event | None) -> None:
        """Says that a test is running, or with no event that it no longer is."""
        row = self._row | {"name": name}
        if started_by is None:
            self._write(row | {"done": True})
        else:
            stamp = started_by.get("Time")
            at = datetime.fromisoformat(stamp).timestamp() if stamp else time.time()
            self._write(row | {"start": at, "outside": not name})

    def _result(self, name: str, outcome: str) -> None:
        lines, below = self._output.pop(name, []), self._below.pop(name, [])
        self._busy.pop(name, None)
        if outcome == "failed":
            self._failed.add(name)
            self._has_panicked |= any(line.startswith("panic: ") for line in lines)
            if "/" in name:
                self._failed_below.add(name.partition("/")[0])
            elif name not in self._failed_below:
                lines = [*lines, *(line for subtest in below for line in subtest)]
            self._held.append(self._failure(name, lines))
        else:
            # With -count a later pass makes up for nothing, as one in a later process does.
            outcome = "listed" if name in self._failed else outcome
            self._held.append(self._row | {"name": name, "outcome": outcome})
        self._failed_below.discard(name)
        if self._failed:
            self._release()

    def _failure(self, name: str, lines: list[str]) -> Event:
        text = _NOT_IN_XML.sub("\ufffd", "".join(lines)).strip("\n").rstrip()
        fault = {"message": "Failed", "text": text}
        return self._row | {"name": name, "outcome": "failed", "faults": [fault]}

    def _release(self, *, is_cached: bool = False) -> None:
        for row in self._held:
            is_replayed = is_cached and row["outcome"] == "passed"
            self._write(row | {"outcome": "listed"} if is_replayed else row)
        self._held.clear()


class Recorder:
    """`shown` gives the name by which a package's tests are known."""

    def __init__(self, write: Callable[[Event], None], shown: Callable[[str], str]) -> None:
        self._write, self._shown = write, shown
        self._open: dict[str, _Package] = {}
        self._builds: dict[str, str] = {}
        self._unexplained = False  # a step of Go's own failed, and failed no package
        self.failing: dict[str, set[str]] = {}  # by package, its top-level tests that failed

    def add(self, event: Event) -> None:
        action, path, name = event["Action"], event.get("Package"), event.get("Test", "")
        if action == "build-output":
            built = event["ImportPath"]
            self._builds[built] = self._builds.get(built, "") + event["Output"]
        self._unexplained = not event.get("FailedBuild") and (
            self._unexplained or action == "build-fail"
        )
        if not path:
            return
        if path not in self._open:
            shown = self._shown(path)
            row = {"class": path} if shown == path else {"class": path, "project": shown}
            self._open[path] = _Package(row, self._write)
        if action == "fail":
            self.failing.setdefault(path, set()).update(filter(None, [name.partition("/")[0]]))
        if action in _OUTCOMES and not name:
            self._open.pop(path).end(action, self._builds.get(event.get("FailedBuild", ""), ""))
        else:
            self._open[path].add(action, name, event)

    def close(self, *, was_stopped: bool) -> None:
        """If something else stopped the command, the record's reader judges what was running."""
        if self._unexplained:
            self._write({"problem": "a step of Go's own failed, outside any package's tests"})
        for path, package in self._open.items():
            package.abandon(was_stopped=was_stopped)
            if not was_stopped:
                self._write({"problem": f"the run ended before the tests of {path} had"})
