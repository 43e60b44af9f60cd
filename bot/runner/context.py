"""Which commit a job tests, and why: from the Actions event, else from git and the flags."""

import json
import platform
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from typing import Any

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Report
from flakewarden.checks.repository.git import Commit
from flakewarden.checks.runs.upload import QUEUE_BRANCH, USUAL_SUITE, CiJob, Origin

_CI_MARKS = ("CI", "GITHUB_ACTIONS", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD")
_WAYS_TO_REPORT = ("GITHUB_ACTIONS", "FLAKEWARDEN_URL", "FLAKEWARDEN_OUTBOX")


class Unrecorded(BadInput):
    """A job that must report cannot. The message has the cause and the mend."""


@dataclass(frozen=True)
class Flags:
    suite: str = USUAL_SUITE
    variant: str | None = None
    shard: str = ""
    repo: str | None = None
    branch: str | None = None
    pull: int | None = None
    head: str | None = None
    target: str | None = None
    ci_url: str | None = None
    ci_run: str | None = None
    attempt: int | None = None

    def checked(self) -> "Flags":
        if not self.suite.strip():
            raise BadInput("--suite is empty; name the suite, or leave the flag out")
        # An expression that is empty in some cells would give them all the next word as a name.
        for flag, name in {"--suite": self.suite, "--variant": self.variant or ""}.items():
            if name.startswith("--"):
                raise BadInput(f"{flag} has no value; put quotes round one that may be empty")
        if self.branch and self.pull:
            raise BadInput("--branch is for a push and --pull for a pull request; give only one")
        if self.repo and not re.fullmatch(r"[\w.-]+/[\w.-]+", self.repo):
            raise BadInput(f"--repo should look like OWNER/NAME, not {self.repo!r}")
        return replace(
            self,
            suite=self.suite.strip(),
            variant=(self.variant or "").strip(),
            shard=_shard(self.shard),
        )


def _shard(text: str) -> str:
    if not text:
        return ""
    found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"--shard should be I/N, with I from 1 to N, not {text!r}")
    return f"{int(found[1])}/{int(found[2])}"


@dataclass(frozen=True)
class Context:
    """The commit and the CI job that a run belongs to.

    Captured before the command runs, since tests may commit or edit files.
    """

    checkout: Checkout
    commit: Commit
    origin: Origin
    ci: CiJob
    event_base: str | None  # the base branch's tip when the event was sent
    # Both are empty in CI, where a build step may write to the checkout.
    modified: frozenset[str]
    untracked: frozenset[str]
    overruled: bool = False  # the flags named another branch or pull request than the event
    must_report: bool = False

    @classmethod
    def capture(cls, checkout: Checkout, flags: Flags, environ: Mapping[str, str]) -> "Context":
        commit = checkout.commit(checkout.require("HEAD"))
        event = _event(environ)
        try:
            origin = _actions_origin(commit, event, environ)
            event_base = event.get("pull_request", {}).get("base", {}).get("sha")
        except (KeyError, TypeError, AttributeError) as error:
            raise BadInput(f"the event in GITHUB_EVENT_PATH is incomplete: {error}") from error
        asked = _with_flags(origin or _local_origin(checkout, commit), checkout, commit, flags)
        # Or a pull request's job would read its own lease file, and try to speak for a branch.
        overruled = bool(origin and origin.pull and asked.pull != origin.pull)
        origin = origin if origin and overruled else asked
        changes = (frozenset(), frozenset()) if _in_ci(flags, environ) else _changes(checkout)
        job, must = _job(flags, environ), must_report(flags, environ)
        return cls(checkout, commit, origin, job, event_base, *changes, overruled, must)

    def uncommitted(self, reports: Iterable[Report]) -> str | None:
        """A file that makes these results something other than the commit's."""
        tested = {entry.file for report in reports for entry in report.entries}
        return min(self.modified or self.untracked & tested, default=None)


def must_report(flags: Flags, environ: Mapping[str, str]) -> bool:
    """Whether this is a CI job that was set up to report. On Actions, a fork's has no setting."""
    return _in_ci(flags, environ) and any(environ.get(name) for name in _WAYS_TO_REPORT)


def _in_ci(flags: Flags, environ: Mapping[str, str]) -> bool:
    marks = (environ.get(mark, "").lower() for mark in _CI_MARKS)
    return bool(flags.ci_run) or any(mark not in ("", "0", "false") for mark in marks)


def _changes(checkout: Checkout) -> tuple[frozenset[str], frozenset[str]]:
    listing = checkout.git("--no-optional-locks", "status", "-z", "--no-renames", "-uall")
    rows = [row for row in listing.split("\0") if row]
    return (
        frozenset(row[3:] for row in rows if row[0] != "?"),
        frozenset(row[3:] for row in rows if row[0] == "?"),
    )


def repository_name(checkout: Checkout, given: str | None, environ: Mapping[str, str]) -> str:
    """OWNER/NAME: as given, else from Actions, else from the `origin` remote."""
    if name := given or environ.get("GITHUB_REPOSITORY"):
        return name
    with suppress(GitFailed):
        remote = checkout.git("config", "--get", "remote.origin.url")
        if found := re.search(r"[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", remote):
            return found[1]
    raise BadInput("no `origin` remote names the repository; pass --repo OWNER/NAME")


def default_variant(job: str, runtimes: list[str]) -> str:
    """The variant, where none is named.

    Keeps the cells of a matrix apart, so that their differences do not look like flakes.
    """
    system = platform.system().lower().replace("darwin", "macos")
    machine = platform.machine().lower().replace("aarch64", "arm64")
    if machine not in ("x86_64", "amd64", ""):
        system += f"-{machine}"
    return "/".join(filter(None, (job, system, "+".join(sorted(set(runtimes) - {""})))))


def job_instance(environ: Mapping[str, str], reports: Iterable[Report]) -> str:
    """What tells this CI job from the others of its matrix, which have the same name.

    Actions gives a job no variable for that, but a folder that it empties for each job.
    Elsewhere, each execution is taken for a job of its own.
    """
    if temp := environ.get("RUNNER_TEMP"):
        mark = Path(temp, "flakewarden-instance")
        with suppress(OSError):
            with suppress(FileExistsError), mark.open("x") as stream:
                stream.write(token_hex(8))
            if instance := mark.read_text():
                return instance
    return sha256(" ".join(report.digest for report in reports).encode()).hexdigest()[:16]


def _event(environ: Mapping[str, str]) -> Any:
    if not (path := environ.get("GITHUB_EVENT_PATH")):
        return {}
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read the event in GITHUB_EVENT_PATH: {error}") from error


def _actions_origin(commit: Commit, event: Any, environ: Mapping[str, str]) -> Origin | None:
    name, ref = environ.get("GITHUB_EVENT_NAME"), environ.get("GITHUB_REF") or event.get("ref", "")
    if not name:
        return None
    as_triggered = environ.get("GITHUB_SHA", commit.id) == commit.id
    # pull_request_target checks out the base branch, unless the workflow asks for more.
    if name.startswith("pull_request") and not (name == "pull_request_target" and as_triggered):
        pull = event["pull_request"]
        head = pull["head"]["sha"]
        base = _merged_onto(commit, head)
        return Origin(head=head, base=base, pull=pull["number"], target=pull["base"]["ref"])
    if name == "merge_group":
        group = event["merge_group"]
        queued = QUEUE_BRANCH.search(f"refs/heads/{group['head_ref'].removeprefix('refs/heads/')}")
        return Origin(
            head=group["head_sha"],
            base=group["base_sha"],
            pull=int(queued[2]) if queued else None,
            target=group["base_ref"].removeprefix("refs/heads/"),
        )
    if queued := QUEUE_BRANCH.fullmatch(ref):  # `on: push` fires for the queue's branches too
        return Origin(head=commit.id, pull=int(queued[2]), target=queued[1])
    # A workflow that checked out something else says nothing about its branch.
    on_branch = as_triggered and ref.startswith("refs/heads/")
    return Origin(head=commit.id, branch=ref.removeprefix("refs/heads/") if on_branch else None)


def _merged_onto(commit: Commit, head: str) -> str | None:
    return commit.parents[0] if head in commit.parents[1:] else None


def _local_origin(checkout: Checkout, commit: Commit) -> Origin:
    ref = checkout.git("rev-parse", "--symbolic-full-name", "HEAD")
    return Origin(head=commit.id, branch=None if ref == "HEAD" else ref.removeprefix("refs/heads/"))


def _with_flags(origin: Origin, checkout: Checkout, commit: Commit, flags: Flags) -> Origin:
    if flags.branch:
        origin = Origin(head=commit.id, branch=flags.branch.removeprefix("refs/heads/"))
    if flags.pull:
        origin = replace(origin, pull=flags.pull, branch=None)
    if flags.target:
        origin = replace(origin, target=flags.target.removeprefix("refs/heads/"))
    if head := flags.head:
        # A shallow clone of a test merge does not hold the head.
        head = head.lower() if re.fullmatch(r"[0-9a-fA-F]{40}", head) else checkout.require(head)
        origin = replace(origin, head=head, base=_merged_onto(commit, head))
    return origin


def _job(flags: Flags, environ: Mapping[str, str]) -> CiJob:
    run, attempt = environ.get("GITHUB_RUN_ID", ""), environ.get("GITHUB_RUN_ATTEMPT", "")
    number = flags.attempt or (int(attempt) if attempt.isdecimal() else 1)
    server = environ.get("GITHUB_SERVER_URL", "https://github.com")
    url = f"{server}/{environ.get('GITHUB_REPOSITORY')}/actions/runs/{run}/attempts/{number}"
    workflow = re.search(r"\.github/workflows/.+?\.ya?ml", environ.get("GITHUB_WORKFLOW_REF", ""))
    return CiJob(
        run=flags.ci_run or run,
        attempt=number,
        job=environ.get("GITHUB_JOB", ""),
        workflow=workflow[0] if workflow else "",
        url=flags.ci_url or (url if run else ""),
    )
