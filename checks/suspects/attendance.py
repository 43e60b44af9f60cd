"""What became of a workflow run's test jobs: which ran, which were skipped, and why.

A report names its job by its key, and GitHub's list by its display name. The workflow's file has
both. Where the three cannot be brought together, no job counts as skipped.
"""

import glob
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Literal

from flakewarden.checks.repository.github import WorkflowJob, WorkflowRun
from flakewarden.checks.repository.workflows import DeclaredJob, Route

# "skipped" is by an `if:`, the job's or its test step's; "blocked" is by a job that it needs.
# "excused" failed, and its run succeeded all the same, by `continue-on-error`.
Fate = Literal["ran", "excused", "skipped", "blocked", "pending", "unknown"]

_HARMLESS = ("success", "skipped", "neutral")
_NAME_CHARS = 300


@dataclass(frozen=True, kw_only=True)
class Attendee:
    """A job that may report, in one attempt."""

    key: str
    name: str
    certain: bool  # one of its steps runs Flakewarden
    fate: Fate = "unknown"

    @property
    def owes_report(self) -> bool:
        """Whether its silence is a fault even where other jobs have reported."""
        return self.certain and self.fate not in ("skipped", "excused")


@dataclass(frozen=True, kw_only=True)
class Attendance:
    """The test jobs of one attempt of a workflow run, and whether it has awaited approval."""

    run: int
    attempt: int
    jobs: tuple[Attendee, ...] = ()
    held_since: datetime | None = None  # while it awaits approval
    expired: bool = False  # it ended with none given
    may_predate: bool = False  # only its base is set up to report, and perhaps was not when it ran

    def all_skipped(self, *, succeeded: bool) -> bool:
        """Whether the tests were left out.

        A key that has reported may be another job's by now, or be so in another reusable workflow.
        So in a run that succeeded, the jobs that are known by their steps speak for all.
        """
        sure = [job for job in self.jobs if job.certain and succeeded]
        return {job.fate for job in sure or self.jobs} == {"skipped"}


def reporters(declared: Sequence[DeclaredJob], reported: Collection[str]) -> list[DeclaredJob]:
    """The jobs that may report: by their file, or because their keys have lately `reported`."""
    found = [job for job in declared if job.sign in ("step", "address") or job.key in reported]
    is_elsewhere = set(reported) - {job.key for job in declared}
    if is_elsewhere and not any(job.calls_unread for job in found):
        found += [job for job in declared if job.calls_unread]
    return found or [job for job in declared if job.sign]


def attendees(
    run: WorkflowRun,
    declared: Sequence[DeclaredJob],
    reported: Collection[str],
    listed: Sequence[WorkflowJob],
) -> tuple[Attendee, ...]:
    """The fate of each job that may report, by GitHub's list of the attempt's jobs."""
    seen = _attributed(declared, listed)
    return tuple(
        Attendee(
            key=job.key,
            name="/".join(job.route)[:_NAME_CHARS],
            certain=job.sign == "step",
            fate=_fate(run, job, declared, seen),
        )
        for job in reporters(declared, reported)
    )


def _fate(
    run: WorkflowRun,
    job: DeclaredJob,
    declared: Sequence[DeclaredJob],
    seen: Mapping[Route, Sequence[WorkflowJob]],
) -> Fate:
    if run.conclusion == "skipped":  # as every job was
        return "skipped"
    if not (its := seen.get(job.route)):
        return "unknown"
    if any(one.conclusion is None for one in its):
        return "pending"
    if not all(one.conclusion == "skipped" or _skipped_its_steps(job, one) for one in its):
        is_excused = run.conclusion == "success" and all(one.conclusion == "failure" for one in its)
        return "excused" if is_excused else "ran"
    needed = [seen.get(other.route, ()) for other in _needed(job, declared)]
    if any(one.conclusion not in _HARMLESS for theirs in needed for one in theirs):
        return "blocked"
    # A cancellation skips jobs too, and so does a needed job that could not even be listed.
    is_whole = run.conclusion == "success" or (run.conclusion in (None, "failure") and all(needed))
    return "skipped" if is_whole else "unknown"


def _skipped_its_steps(job: DeclaredJob, listed: WorkflowJob) -> bool:
    def is_skipped(name: str) -> bool:
        pattern = _pattern(name)
        # GitHub may put a slash before a local action's path.
        named = (s for s in listed.steps if fnmatchcase(s.name.replace(" /./", " ./"), pattern))
        return {step.conclusion for step in named} == {"skipped"}

    return listed.conclusion == "success" and bool(job.steps) and all(map(is_skipped, job.steps))


def _needed(job: DeclaredJob, declared: Sequence[DeclaredJob]) -> list[DeclaredJob]:
    """The jobs that it needs, directly or not. A caller stands for all of its jobs."""
    under = defaultdict(list)
    for other in declared:
        for depth in range(len(other.route)):
            under[other.route[: depth + 1]].append(other)
    found: dict[Route, DeclaredJob] = {}
    done, pending = set[Route](), set(job.needs)
    while pending := pending - done:
        done |= pending
        reached = {other.route: other for route in pending for other in under[route]}
        found |= reached
        pending = {route for other in reached.values() for route in other.needs}
    return list(found.values())


def _attributed(
    declared: Sequence[DeclaredJob], listed: Sequence[WorkflowJob]
) -> dict[Route, list[WorkflowJob]]:
    """Gives each listed job to those whose name it fits best, since an expression fits any."""
    forms = [(job.route, *form) for job in declared for form in _forms(job)] if listed else []
    found = defaultdict(list)
    for one in listed:
        fits = [
            (len(pattern.replace("*", "")), route)
            for route, pattern, if_skipped in forms
            if (one.conclusion == "skipped" or not if_skipped) and fnmatchcase(one.name, pattern)
        ]
        best = max((fit for fit, _ in fits), default=0)
        for route in {route for fit, route in fits if fit == best}:
            found[route].append(one)
    return found


def _forms(job: DeclaredJob) -> Iterator[tuple[str, bool]]:
    """Patterns for the names that it may be listed by, and whether only when it is skipped.

    A matrix adds its values in brackets, and a caller that is skipped is listed alone.
    """
    above = ""
    for depth, name in enumerate(job.names, 1):
        own = above + _pattern(name)
        yield own, depth < len(job.names)
        above = f"{own}* / "
    yield f"{own} (*", False
    if job.calls_unread:
        yield f"{own} / *", False


def _pattern(name: str) -> str:
    """A pattern for a name, whether its expressions are filled in or left as they are."""
    first, *rest = name[:_NAME_CHARS].split("${{")
    parts = [first, *(part.partition("}}")[2] for part in rest)]
    return "*".join(map(glob.escape, parts))
