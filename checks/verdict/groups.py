"""Red suspects that probably have one cause, and so are shown together."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from flakewarden.checks.runs.history import FailingRow, Run
from flakewarden.checks.suspects.indictment import Indictment
from flakewarden.checks.verdict.model import Suspect, Verdict

MANY = 10  # so many in one run or one file are a group, whatever each said
RUNS_NAMED = 20  # in one command; the check names the rest once those are closed
_NOTHING_TO_ADD = {"decided", "new-location"}

_Failure = tuple[Suspect, Indictment]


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

    @property
    def runs(self) -> list[Run]:
        return attempts_of(one.row for one in self.failures)


def attempts_of(rows: Iterable[FailingRow]) -> list[Run]:
    """One run for each decision that it takes to close these failures, oldest first."""
    runs = sorted({row.run.id: row.run for row in rows}.values(), key=lambda run: -run.id)
    return sorted({run.linked_attempt: run for run in runs}.values(), key=lambda run: run.id)


def grouped(verdict: Verdict) -> tuple[list[Group], list[Suspect]]:
    """The groups among the suspects that block, and those of which there is more to say."""
    red = [suspect for suspect in verdict.suspects if suspect.blocks]
    left = [(s, one) for s in red if not s.addressed for one in s.uncovered]
    by_run = _by(left, lambda row: row.run.linked_attempt)
    groups = [_group("run", found) for found in by_run if _is_mixed_outage(found)]
    taken = {one.row.id for group in groups for one in group.failures}
    left = [(s, one) for s, one in left if one.row.has_text and one.row.id not in taken]
    alike = (_group("alike", found) for found in _by(left, lambda row: row.digest))
    groups += [group for group in alike if len(group.suspects) > 1]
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


def _by(failures: Iterable[_Failure], key: Callable[[FailingRow], str]) -> list[list[_Failure]]:
    found = defaultdict(list)
    for failure in failures:
        found[key(failure[1].row)].append(failure)
    return list(found.values())


def _is_mixed_outage(failures: Sequence[_Failure]) -> bool:
    """Whether many tests failed in this run, and their messages would not make one group."""
    said = {one.row.digest if one.row.has_text else one.row.id for _, one in failures}
    return len(said) > 1 and len({suspect.name for suspect, _ in failures}) >= MANY


def _group(kind: Literal["alike", "run"], failures: Sequence[_Failure]) -> Group:
    suspects = {suspect.name: suspect for suspect, _ in failures}
    return Group(kind, [*suspects.values()], [one for _, one in failures])


def _is_told(suspect: Suspect, in_groups: set[str]) -> bool:
    """Whether its groups say all that keeps it red."""
    plain = _NOTHING_TO_ADD.issuperset(reason.code for reason in suspect.reasons)
    rows = {one.row.id for one in suspect.uncovered}
    return plain and bool(rows) and rows <= in_groups
