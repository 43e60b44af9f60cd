"""Whether a pass speaks against a failure, where a matrix's jobs all report as one variant."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from flakewarden.checks.identity.ids import OUTSIDE, is_outside
from flakewarden.checks.runs.history import Results, Run


class _Jobs(NamedTuple):
    """How many jobs of each attempt ended a test each way, and the most that ran it in any."""

    failed: Counter[str]
    passed: Counter[str]
    width: int


@dataclass(frozen=True)
class Cells:
    """Runs of one suite and variant: those to compare, and others that show how wide it is."""

    runs: Sequence[Run]
    results: Mapping[int, Results]
    succeeded: str | None = None  # an attempt that is known to have ended with every job green
    _counted: dict[str, _Jobs] = field(default_factory=dict, init=False)

    def passed_where_it_failed(self, test: str, failing: Run, passing: Run) -> bool:
        if not self.results[passing.id].passed(test):
            return False
        # What a group does between its tests depends on which of them ran.
        if is_outside(test) and (
            passing.shard != failing.shard or (test == OUTSIDE and passing.problems)
        ):
            return False
        if not (failing.instance or passing.instance):  # the variant names the cell
            return True
        if failing.attempt == passing.attempt:
            return failing.instance == passing.instance
        if test not in self._counted:
            self._counted[test] = self._count(test)
        failed, passed, width = self._counted[test]
        failures = max(failed[failing.attempt], 1)  # its own may have been retried
        if failures + passed[passing.attempt] > width:
            return True  # there are too few cells for none to have had both
        return self._is_its_rerun(failing, passing) and not failed[passing.attempt]

    def _is_its_rerun(self, failing: Run, passing: Run) -> bool:
        """A failed job is green in a later attempt of its CI run only by running again."""
        later = failing.ci.run == passing.ci.run and failing.ci.attempt < passing.ci.attempt
        was_red = failing.exit_code != 0 and not failing.forgiven
        return later and was_red and passing.attempt == self.succeeded

    def _count(self, test: str) -> _Jobs:
        ran = [run for run in self.runs if self.results[run.id].executed(test)]
        failed = _by_attempt(run for run in ran if test in self.results[run.id].failed)
        passed = _by_attempt(run for run in ran if test not in self.results[run.id].failed)
        return _Jobs(failed, passed, max(_by_attempt(ran).values()))


def _by_attempt(runs: Iterable[Run]) -> Counter[str]:
    """How many jobs of each attempt these runs came from."""
    return Counter(attempt for attempt, _ in {(run.attempt, run.instance) for run in runs})


def unnamed_cells(runs: Sequence[Run]) -> list[Run]:
    """A failing run of each matrix whose jobs, on one commit, share a variant and disagree."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.attempt, run.suite, run.variant, run.shard].append(run)
    found = {
        (run.suite, run.variant): run
        for group in groups.values()
        for run in group
        if run.failed and any(o.instance != run.instance and not o.failed for o in group)
    }
    return list(found.values())
