"""The whole driver of one repository: the layers below, with checks and Actions on top."""

from functools import cached_property
from typing import Any, Literal

from flakewarden.bot.demo.standin.merge_queue import MergeQueue, merge_group
from flakewarden.bot.demo.standin.records import Check, Group, Json, Pull, Refusal
from flakewarden.bot.demo.standin.runs import Run
from flakewarden.bot.demo.standin.shapes import checks, commits, issues
from flakewarden.bot.demo.standin.shapes.accounts import emit, envelope
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER, locked
from flakewarden.bot.demo.standin.workflows import Trigger, Workflow

Head = str | Pull | Group  # a commit's id, a branch, or something that has a head


class Repo(MergeQueue):
    """One repository of the stand-in, with everything that its people can do."""

    @cached_property
    def runs(self) -> list[Run]:
        return []

    @property
    def dispatched(self) -> list[Run]:
        return [run for run in self.runs if run.trigger.event == "workflow_dispatch"]

    @locked
    def check(self, head: Head) -> Check | None:
        """The newest Check Run on the commit."""
        sha = self.sha(head) if isinstance(head, str) else head.head
        return next((check for check in reversed(self.checks) if check.head == sha), None)

    @locked
    def rerequest(self, head: Head, *, suite: bool = False, by: str = MAINTAINER) -> None:
        """Someone presses Re-run on the check, or on all of the App's checks."""
        check = self.check(head)
        if check is None:
            raise Refusal(404, "There is no check to re-run")
        if suite:
            shape = checks.suite(self, check.head)
            emit(self, "check_suite", by, action="rerequested", check_suite=shape)
        else:
            shape = checks.check_event(self, check)
            emit(self, "check_run", by, action="rerequested", check_run=shape)

    @locked
    def start_workflow(
        self,
        event: Literal["push", "pull_request", "merge_group", "schedule"] = "push",
        *,
        branch: str | None = None,
        pull: Pull | int | None = None,
        group: Group | None = None,
        path: str = ".github/workflows/ci.yml",
    ) -> Run:
        """Starts a workflow run. A pull request with a conflict gets none, and raises Conflict."""
        if (pull is not None, group is not None) != (
            event == "pull_request",
            event == "merge_group",
        ):
            raise ValueError("`pull` goes with pull_request, and `group` with merge_group")
        branch = branch or self.default_branch
        if pull is not None:
            run = self._pull_run(path, self.pull(pull))
        elif group is not None:
            payload = {"action": "checks_requested", "merge_group": merge_group(self, group)}
            run = self._run(event, path, group.branch, payload)
        elif event == "push":
            tip = self.tips[branch]
            before = next(iter(self.store.commits[tip].parents), None)
            run = self._run(event, path, branch, commits.push(self, branch, before, tip, AUTHOR))
        else:
            run = self._run(event, path, branch, {"schedule": "0 0 * * *"})
        run.start()
        return run

    @locked
    def dispatch(self, workflow: str, branch: str, inputs: Json, by: str = MAINTAINER) -> Run:
        """Queues a run of the workflow with this file name. It waits until a CI job starts."""
        path, branch = f".github/workflows/{workflow}", branch.removeprefix("refs/heads/")
        if self.read(self.default_branch, path) is None:
            raise Refusal(404, "Not Found")
        if f"refs/heads/{branch}" not in self.store.refs:
            raise Refusal(422, f"No ref found for: {branch}")
        inputs = Workflow(path, self.read(branch, path)).accept(inputs)
        payload = {"inputs": inputs, "ref": f"refs/heads/{branch}", "workflow": path}
        return self._run("workflow_dispatch", path, branch, payload, actor=by)

    def _pull_run(self, path: str, pull: Pull) -> Run:
        tested = {"sha": self.test_merge(pull), "ref": f"refs/pull/{pull.number}/merge"}
        payload = {"action": "synchronize", "number": pull.number}
        payload["pull_request"] = issues.pull(self, pull)
        sides = {"head": pull.head, "base": pull.base, "fork": pull.fork}
        return self._run("pull_request", path, pull.ref, payload, pull.author, **tested, **sides)

    def _run(
        self, event: str, path: str, branch: str, payload: Json, actor: str = AUTHOR, **where: Any
    ) -> Run:
        tip = self.tips.get(branch)
        where = where or {"head": tip, "sha": tip, "ref": f"refs/heads/{branch}"}
        workflow = Workflow(path, self.read(where["sha"], path))
        trigger = Trigger(
            event=event,
            path=path,
            name=workflow.name,
            title=workflow.title(payload.get("inputs", {})),
            actor=actor,
            branch=branch,
            payload=envelope(self, actor) | payload,
            **where,
        )
        self.runs.append(Run(self, trigger, 1 + sum(it.trigger.path == path for it in self.runs)))
        return self.runs[-1]
