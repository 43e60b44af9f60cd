"""A team at work on one repository of the stand-in. After each verb the App has caught up."""

import os
import sys
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from subprocess import CompletedProcess

from flakewarden.bot.demo.stage import Order, Stage
from flakewarden.bot.demo.standin import Check, Group, Issue, Pull, Repo, Run
from flakewarden.bot.demo.standin.branches import Edits
from flakewarden.bot.demo.standin.records import Method
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER

FLAKEWARDEN = (sys.executable, "-P", "-m", "flakewarden")

Target = str | Pull | Group  # a branch, or something that has a head


class Team:
    """Pushes, reviews, comments and runs CI on one repository, as its people would."""

    def __init__(self, stage: Stage, repo: Repo) -> None:
        self.stage = stage
        self.repo = repo
        self.order: Order | None = None  # in which webhooks are delivered
        self.settle()

    def settle(self) -> None:
        """Delivers the webhooks, and waits until the App has caught up."""
        self.stage.settle(self.order)

    def advance(self, **time: float) -> None:
        self.stage.advance(timedelta(**time), self.order)

    def push(
        self, branch: str, files: Edits | None = None, message: str = "Change", by: str = AUTHOR
    ) -> str:
        commit = self.repo.commit(branch, files, message, author=by)
        self.settle()
        return commit

    def amend(self, pull: Pull, files: Edits | None = None, message: str | None = None) -> None:
        self.repo.amend(pull.branch, files, message, author=pull.author)
        self.settle()

    def open_pr(
        self,
        files: Edits,
        message: str = "Change",
        *,
        body: str = "",
        by: str = AUTHOR,
        base: str | None = None,
        fork: bool = False,
    ) -> Pull:
        branch = f"change-{len(self.repo.numbered) + 1}"
        self.repo.commit(branch, files, message, author=by, start=base)
        pull = self.repo.open_pull(branch, base, by, message.partition("\n")[0], body, fork=fork)
        self.settle()
        return pull

    def approve(self, pull: Pull, by: str = MAINTAINER) -> None:
        self.repo.review(pull, by)
        self.settle()

    def merge(self, pull: Pull, method: Method = "squash") -> str:
        commit = self.repo.merge(pull, method)
        self.settle()
        return commit

    def comment(self, where: Issue, body: str, by: str = AUTHOR) -> str | None:
        """Posts a comment, and returns the App's reply if it made one."""
        said = self.repo.comment(where, by, body)
        self.settle()
        last = self.repo.comments(where)[-1]
        return None if last is said else last.body

    def check(self, target: Target = "main") -> Check:
        check = self.repo.check(target)
        if check is None:
            raise LookupError("the App has posted no check on that commit")
        return check

    def start_ci(self, target: Target | Run = "main") -> Run:
        """Starts a workflow run on the target. Given a run, this re-runs it."""
        if isinstance(target, Run):
            return target.rerun()
        if isinstance(target, Pull):
            return self.repo.start_workflow("pull_request", pull=target)
        if isinstance(target, Group):
            return self.repo.start_workflow("merge_group", group=target)
        return self.repo.start_workflow(branch=target)

    def job(
        self,
        run: Run,
        arguments: Sequence[str],
        env: Mapping[str, str] | None = None,
        *,
        setup: str = "",
    ) -> CompletedProcess[str]:
        """Runs `flakewarden` with these arguments as the run's one CI job, and ends the run.

        `setup` is a shell command that has to succeed first.
        """
        self.settle()
        before = ["sh", "-c", 'eval "$0" && exec "$@"', setup] if setup else []
        command = [*before, *FLAKEWARDEN, *arguments]
        done = run.job("test", command, {**self.environment(), **(env or {})})
        run.upload_artifact(
            f"flakewarden-{run.attempt}", Path(run.variables["RUNNER_TEMP"], "flakewarden")
        )
        run.finish()
        self.settle()
        return done

    def work(self, env: Mapping[str, str] | None = None) -> CompletedProcess[str]:
        """A runner takes the newest job that the App has dispatched."""
        run = self.repo.dispatched[-1]
        return self.job(run, ["work", "--job", run.inputs["job"]], env)

    def environment(self) -> dict[str, str]:
        return {
            "FLAKEWARDEN_URL": self.stage.url,
            "FLAKEWARDEN_TOKEN": "",
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "no_proxy": "127.0.0.1",
        }
