"""Plays the demo's CI, and prints what its team would read."""

import itertools
import os
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from random import Random

from flakewarden.bot.demo.shop import NEW_TEST
from flakewarden.bot.demo.showing import show, show_check, show_issue, show_patch
from flakewarden.bot.demo.standin import Issue, Pull, Run
from flakewarden.bot.demo.standin.state import AUTHOR
from flakewarden.bot.demo.team import Target, Team

_UNPINNED = {"PYTHONHASHSEED": "random"}
# Whatever plugins sit beside Flakewarden are none of the shop's.
_PLAIN = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}


class Teller:
    """The demo's narrator: it has the team act, prints what follows, and notes each step."""

    def __init__(self, team: Team, *, quiet: bool) -> None:
        self.team = team
        self.exit_code = 0  # of the latest CI job
        self.steps: list[dict[str, str | None]] = []
        self._quiet = quiet
        self._print: Callable[[str], None] = (lambda text: None) if quiet else print

    def chapter(self, title: str) -> None:
        self._print(f"\n\n{title}\n{'═' * len(title)}")

    def say(self, line: str) -> None:
        self._print(f"\n▸ {line}")

    def ci(self, target: Target | Run = "main", *, lucky: bool = True) -> Run:
        """Runs real pytest through `flakewarden run`. The flaky test passes only if `lucky`."""
        run = self.team.start_ci(target)
        env = _PLAIN | {"SHUFFLE": _shuffle_seed(lucky=lucky), "FLAKEWARDEN_SEED": "1"}
        env["PYTHONHASHSEED"] = _hash_seed()
        self.exit_code = self.team.job(run, ["run", "--", "python", "-m", "pytest"], env).returncode
        return run

    def work(self, *, refused: bool = False) -> None:
        lock = self.team.stage.hub.folder / "runs.lock"  # its own, so that it waits for no other
        done = self.team.work(_PLAIN | {"SHUFFLE": "", "FLAKEWARDEN_LOCK": str(lock)} | _UNPINNED)
        if done.returncode != refused:
            raise RuntimeError(f"the runner's job exited {done.returncode}:\n{done.stderr}")

    def command(self, where: Issue, body: str, by: str = AUTHOR) -> None:
        self.say(f"@{by} comments: {body}")
        if self.team.comment(where, body, by):
            self.reply(where)

    def reply(self, where: Issue) -> None:
        if not self._quiet:
            show("Flakewarden replies", self.team.repo.comments(where)[-1].body)

    def issue(self, issue: Issue) -> None:
        if not self._quiet:
            show_issue(issue)

    def patch(self, pull: Pull) -> None:
        if not self._quiet:
            show_patch(self.team.repo, pull)

    def step(self, name: str, target: str | Pull = "main") -> None:
        check = self.team.check(target)
        self.steps.append({"name": name, "conclusion": check.conclusion})
        if not self._quiet:
            show_check(check, target)


def _shuffle_seed(*, lucky: bool) -> str:
    """A seed with which the flaky test runs before the other, or after it.

    CI would draw one for each run. The demo picks its luck, so that it always ends alike.
    """

    def keeps_order(seed: str) -> bool:
        Random(seed).shuffle(order := [0, 1])
        return order == [0, 1]

    return next(seed for seed in map(str, itertools.count(1)) if keeps_order(seed) == lucky)


@cache
def _hash_seed() -> str:
    """A seed with which the shop's last test passes. It differs between versions of Python."""

    def passes(seed: str) -> bool:
        script = f"{next(iter(NEW_TEST.values()))}\ntest_lists_each_item_once()"
        env = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", script]
        return not subprocess.run(command, env=env, capture_output=True).returncode

    return next(filter(passes, map(str, itertools.count(1))))
