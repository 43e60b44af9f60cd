"""Red suspects that probably have one cause, and so are shown together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from flakewarden.checks.runs.history import FailingRow, Run
from flakewarden.checks.suspects.indictment import Indictment
from flakewarden.checks.verdict.model import Suspect, Verdict

MANY = 10  # so many in one run or one file are a group, whatever each said
RUNS_NAMED = 20  # in one command; the check names the rest once those are closed
_NOTHING_TO_ADD = {"decided", "new-location"}


@dataclass(frozen=True)
class Group:
    """Suspects whose failures are alike, come from one run, or are in one file."""

    kind: Literal["alike", "run", "file"]
    suspects: Sequence[Suspect]
    failures: Sequence[Indictment] = ()

    @property
    def file(self) -> str | None:
        """The one file that has them all, if any does."""
        files = {suspect.file for suspect in self.suspects}
        return files.pop() if len(files) == 1 else None

    @cached_property
    def runs(self) -> list[Run]:
        return attempts_of(one.row for one in self.failures)


def attempts_of(rows: Iterable[FailingRow]) -> list[Run]:
    """One run for each decision that it takes to close these failures, oldest first."""
    runs = sorted({row.run.id: row.run for row in rows}.values(), key=lambda run: -run.id)
    return sorted({run.linked_attempt: run for run in runs}.values(), key=lambda run: run.id)


def grouped(verdict: Verdict) -> tuple[list[Group], list[Suspect]]:
    """The groups among the suspects that block, and those of which there is more to say."""
    red = [suspect for suspect in verdict.suspects if suspect.blocks]
    left: Sequence[tuple[Suspect, Sequence[Indictment]]]
    left = [(suspect, suspect.uncovered) for suspect in red if not suspect.addressed]
    by_run = _by("run", left, lambda row: row.run.linked_attempt, least=MANY)
    groups = [group for group in by_run if _is_mixed(group)]
    taken = {one.row.id for group in groups for one in group.failures}
    left = [(s, [o for o in own if o.row.has_text and o.row.id not in taken]) for s, own in left]
    groups += _by("alike", left, lambda row: row.digest, least=2)
    taken = {one.row.id for group in groups for one in group.failures}
    alone = [suspect for suspect in red if not _is_told(suspect, taken)]
    by_file = defaultdict(list)
    for suspect in alone:
        if suspect.file and not (suspect.lease or suspect.addressed):
            by_file[suspect.file].append(suspect)
    files = [Group("file", found) for found in by_file.values() if len(found) >= MANY]
    folded = {suspect.name for group in files for suspect in group.suspects}
    groups.sort(key=lambda group: -len(group.suspects))
    return groups + files, [suspect for suspect in alone if suspect.name not in folded]


def _by(
    kind: Literal["alike", "run"],
    left: Iterable[tuple[Suspect, Sequence[Indictment]]],
    key: Callable[[FailingRow], str],
    *,
    least: int,
) -> list[Group]:
    """The groups of failures with one key that have at least so many suspects."""
    suspects: dict[str, dict[str, Suspect]] = defaultdict(dict)
    failures = defaultdict(list)
    for suspect, own in left:
        for one in own:
            failures[at := key(one.row)].append(one)
            suspects[at][suspect.name] = suspect
    large = (at for at, named in suspects.items() if len(named) >= least)
    return [Group(kind, [*suspects[at].values()], failures[at]) for at in large]


def _is_mixed(group: Group) -> bool:
    """Whether its messages would not make one group."""
    return len({one.row.digest if one.row.has_text else one.row.id for one in group.failures}) > 1


def _is_told(suspect: Suspect, in_groups: set[str]) -> bool:
    """Whether its groups say all that keeps it red."""
    plain = _NOTHING_TO_ADD.issuperset(reason.code for reason in suspect.reasons)
    rows = {one.row.id for one in suspect.uncovered}
    return plain and bool(rows) and rows <= in_groups
