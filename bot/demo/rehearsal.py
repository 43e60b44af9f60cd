"""A user's own project on the stand-in, where they type what they would do on GitHub."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from flakewarden.bot.demo.copier import Copier
from flakewarden.bot.demo.showing import show, show_check, show_issue, show_patch
from flakewarden.bot.demo.stage import open_stage
from flakewarden.bot.demo.standin import Conflict, Issue, Pull, Run, history
from flakewarden.bot.demo.standin.records import Refusal
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER
from flakewarden.bot.demo.team import Team
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput
from flakewarden.checks.text.documents import shown

HELP = """\
  ci [ARG]...    Run your test command here as a CI job, with these further arguments
  /flake ...     Post that comment here. `/flake help` lists them
  runner         Have your runner do the jobs that wait for it
  go N, go main  Go to pull request or issue N and read it, or back to the main branch
  approve        Have a second person, a maintainer, approve this pull request
  merge          Merge this pull request, if the check allows it
  push BRANCH    Open or update a pull request from that branch of your checkout
  days N         Let N days pass
  !COMMAND       Run a shell command in your checkout
  help, quit"""
_LOG_LINES = 12
_MOST_DAYS = 366


@contextmanager
def open_rehearsal(
    folder: Path, checkout: Checkout, command: Sequence[str], setup: str
) -> Iterator["Rehearsal"]:
    with open_stage(folder, start=datetime.now(UTC).replace(microsecond=0)) as stage:
        repo = stage.hub.create_repository("you/project")
        copier = Copier(checkout, repo)
        yield Rehearsal(Team(stage, repo), copier, checkout, command, setup)


class Rehearsal:
    """One user's place on the stand-in, and what each typed line does there."""

    def __init__(
        self, team: Team, copier: Copier, checkout: Checkout, command: Sequence[str], setup: str
    ) -> None:
        self._team, self._repo = team, team.repo
        self._copier, self._checkout = copier, checkout
        self._command, self._setup = command, setup
        self._desk = self._repo.open_issue("Comments on main")  # a branch takes none
        self._here: Issue = self._desk
        self._read: set[int] = {self._desk.id}  # ids of issues, comments and runs
        self._shown: object = None
        team.settle()

    @property
    def prompt(self) -> str:
        return "main> " if self._here is self._desk else f"#{self._here.number}> "

    @property
    def pages(self) -> str:
        return f"{self._team.stage.url}/{self._repo.name}"

    def do(self, line: str) -> None:
        """Does what the line says, and prints what the App made of it. Raises BadInput."""
        verb, _, rest = line.partition(" ")
        verbs: dict[str, Callable[[str], object]] = {
            "ci": self._ci,
            "/flake": lambda _: self._repo.comment(self._here, AUTHOR, line),
            "runner": lambda _: self._work(),
            "go": self._go,
            "approve": lambda _: self._repo.review(self._pull(), MAINTAINER),
            "merge": lambda _: self._merge(),
            "push": self._push,
            "days": self._days,
        }
        if line.startswith("!"):
            subprocess.run(line[1:], shell=True, cwd=self._checkout.root, check=False)
        elif verb in verbs:
            try:
                verbs[verb](rest.strip())
            except (Refusal, Conflict) as refusal:
                raise BadInput(f"GitHub would refuse that: {refusal}") from refusal
            self._team.settle()
            self._tell_news()
        elif verb == "help":
            print(HELP)
        else:
            raise BadInput(f"there is no command {shown(verb)}. `help` lists them")

    def _ci(self, further: str) -> None:
        try:
            command = [*self._command, *shlex.split(further)]
        except ValueError as error:
            raise BadInput(f"cannot read those arguments: {error}") from error
        self._job("The CI job", self._team.start_ci(self._target()), "run", "--", *command)

    def _work(self) -> None:
        if not self._waiting():
            raise BadInput("no job waits for the runner")
        while waiting := self._waiting():
            print("The runner is working. That may take minutes.", flush=True)
            self._job("Its job", waiting[0], "work", "--job", waiting[0].inputs["job"])

    def _go(self, where: str) -> None:
        number = where.removeprefix("#")
        if where == "main":
            self._here = self._desk
        elif number.isdecimal() and int(number) in self._repo.numbered:
            self._here = self._repo.numbered[int(number)]
            show_issue(self._here)
            if isinstance(self._here, Pull):
                show_patch(self._repo, self._here)
        else:
            raise BadInput(f"`go` takes main, or a number up to {len(self._repo.numbered)}")
        self._shown = None

    def _merge(self) -> None:
        pull = self._pull()
        check = self._repo.check(pull)
        if not check or check.conclusion not in ("success", "neutral"):
            state = "has failed" if check and check.conclusion else "is waiting"
            raise BadInput(f"the required check {state}, so GitHub would not merge this")
        self._repo.merge(pull)
        print(f"#{pull.number} is merged.")
        self._here = self._desk

    def _push(self, revision: str) -> None:
        if not revision:
            raise BadInput("`push` takes a branch of your checkout, or HEAD")
        head, branch = self._copier.copy(revision), "yours/" + re.sub(r"\W+", "-", revision)
        if not history.between(self._repo.store, self._repo.tips["main"], head):
            raise BadInput(f"{revision} has no commit that main lacks")
        self._repo.force_push(branch, head)
        title = self._repo.store.commits[head].message.partition("\n")[0][:200]
        opened = (pull for pull in self._repo.pulls if pull.open and pull.branch == branch)
        self._here = next(opened, None) or self._repo.open_pull(branch, title=title or revision)

    def _days(self, number: str) -> None:
        if not (number.isdecimal() and int(number) <= _MOST_DAYS):
            raise BadInput(f"`days` takes a number up to {_MOST_DAYS}")
        self._team.advance(days=int(number))
        print(f"It is {self._team.stage.clock.now.date()}.")

    def _tell_news(self) -> None:
        for issue in self._repo.numbered.values():
            if issue.id not in self._read:
                kind = "pull request" if isinstance(issue, Pull) else "issue"
                print(f"New {kind} #{issue.number}: {issue.title}")
            for comment in issue.comments:
                if comment.id not in self._read and comment.author != AUTHOR:
                    show(f"Flakewarden comments on #{issue.number}", comment.body)
            self._read |= {issue.id, *(comment.id for comment in issue.comments)}
        target = self._target()
        check = self._repo.check(target)
        if check and (said := (check.head, check.conclusion, check.summary)) != self._shown:
            self._shown = said
            show_check(check, target)
        if jobs := {run.id for run in self._waiting()} - self._read:
            self._read |= jobs
            print("A job waits for your runner. Type `runner` to have it done.")

    def _target(self) -> Pull | str:
        return self._here if isinstance(self._here, Pull) else "main"

    def _pull(self) -> Pull:
        if not isinstance(self._here, Pull):
            raise BadInput("that is for a pull request. `go N` goes to one")
        return self._here

    def _waiting(self) -> list[Run]:
        return [run for run in self._repo.dispatched if run.attempts[-1].status == "queued"]

    def _job(self, name: str, run: Run, *arguments: str) -> None:
        # The tests get the user's Python, and not Flakewarden's.
        done = self._team.job(run, arguments, {"PATH": os.environ["PATH"]}, setup=self._setup)
        for stream in (done.stdout, done.stderr):
            for line in stream.splitlines()[-_LOG_LINES:]:
                print(f"  {line}")
        print(f"{name} exits {done.returncode}.")
