"""Plays the demo's CI, and prints what its team would read."""

import itertools
import subprocess
import sys
from collections.abc import Callable
from functools import cache

from flakewarden.bot.demo.standin import Issue, Pull, Run
from flakewarden.bot.demo.standin.state import AUTHOR
from flakewarden.bot.demo.team import Target, Team
from flakewarden.bot.terminal import print_markdown

_MARGIN = "  │ "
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
        env = _PLAIN | {"PYTHONHASHSEED": _hash_seed(lucky=lucky), "FLAKEWARDEN_SEED": "1"}
        self.exit_code = self.team.job(run, ["run", "--", "python", "-m", "pytest"], env).returncode
        return run

    def work(self) -> None:
        lock = self.team.stage.hub.folder / "door.lock"  # its own, so that it waits for no other
        self.team.work(_PLAIN | {"PYTHONHASHSEED": "", "FLAKEWARDEN_LOCK": str(lock)})

    def command(self, where: Issue, body: str, by: str = AUTHOR) -> None:
        self.say(f"@{by} comments: {body}")
        if reply := self.team.comment(where, body, by):
            self._quote("Flakewarden replies", reply)

    def reply(self, where: Issue) -> None:
        self._quote("Flakewarden replies", self.team.repo.comments(where)[-1].body)

    def issue(self, issue: Issue) -> None:
        self._quote(f"Issue #{issue.number}: {issue.title}", issue.body)

    def step(self, name: str, target: Target = "main") -> None:
        check = self.team.check(target)
        self.steps.append({"name": name, "conclusion": check.conclusion})
        where = f"#{target.number}" if isinstance(target, Pull) else target
        state = check.conclusion or "in progress"
        self._quote(f"flakewarden on {where}: {state}: {check.title}", check.summary or "")

    def _quote(self, heading: str, markdown: str) -> None:
        if not self._quiet:
            print(f"  ╭─ {heading}")
            print_markdown(markdown, _MARGIN)
            print("  ╰─", flush=True)


@cache
def _hash_seed(*, lucky: bool) -> str:
    """A PYTHONHASHSEED under which the flaky test passes, or fails.

    Python draws one for each process. The demo picks its luck, so that it always ends alike.
    """
    probe = [sys.executable, "-S", "-c", "raise SystemExit(list({'tea', 'jam'})[0] != 'tea')"]
    seeds = map(str, itertools.count(1))
    return next(
        seed
        for seed in seeds
        if (subprocess.run(probe, env={"PYTHONHASHSEED": seed}).returncode == 0) == lucky
    )
