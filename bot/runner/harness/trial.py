"""What one run is asked to do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from flakewarden.bot.runner.harness.shims import builtin_bytes
from flakewarden.checks.attempts.conditions import Conditions, Selection
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import OUTSIDE, TestId


@dataclass(frozen=True, kw_only=True)
class Trial:
    # Empty for the whole suite. With the scope "alone", that is only the tests which `after` names,
    # or else those of `files`; and the conditions are for each of them.
    test: str
    files: tuple[str, ...] = ()  # those that may hold the test
    conditions: Conditions
    shim: bytes | None = None
    scope: Selection = "alone"
    number: int = 0  # trials with one number have one order
    trace: Mapping[str, Any] | None = None  # what the hooks are to watch or undo
    shortcut: bool = False  # a fork will do, where the framework can make one
    loads_suite: bool = False  # every file of tests is imported, whichever are to run
    without: tuple[str, ...] = ()  # tests and files to leave out, where the framework can
    patience: float | None = None  # seconds that any one test of a fork may take

    @property
    def forks_early(self) -> bool:
        """With no other test to load, each fork loads the project itself, under its own shim."""
        has_others = self.loads_suite or self.in_suite or {*self.conditions.after} - {self.test}
        return not (has_others or self.trace)

    @property
    def loading(self) -> tuple[object, ...]:
        """What bears on all that a process does before it forks, apart from the files to load."""
        started = self.test, self.conditions.env
        files = [name for name in self.without if not TestId.parse(name).path]
        return started if self.forks_early else (*started, self.repeats, self.shim, files)

    @property
    def order_seed(self) -> int | None:
        if (seed := self.conditions.order_seed) is None:
            return None
        return int.from_bytes(sha256(f"{seed}:{self.number}".encode()).digest()[:4]) >> 1

    @property
    def plain(self) -> "Trial":
        """The same, with nothing that picks or orders other tests."""
        conditions = replace(self.conditions, after=(), twice=False, order_seed=None)
        return replace(self, conditions=conditions, scope="alone")

    @property
    def repeats(self) -> int:
        """The test's executions beyond one. It may be among those that are to run first."""
        return self.conditions.twice + (self.test in self.conditions.after)

    @property
    def in_suite(self) -> bool:
        return self.scope != "alone" or self.order_seed is not None or self.test == OUTSIDE

    @property
    def needs_one_process(self) -> bool:
        asked = self.conditions
        is_ordered = asked.after or self.scope == "last" or asked.order_seed is not None
        return bool(is_ordered or asked.twice or self.trace or self.shortcut)


def shim_bytes(preload: str | None, supplied: bytes | None) -> bytes | None:
    """The content of a shim."""
    if preload is None:
        return None
    if is_builtin(preload):
        return builtin_bytes(preload)
    if supplied is None:
        raise BadInput(f"the request names the shim {preload}, and does not hold its content")
    return supplied
