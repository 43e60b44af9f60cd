"""Whether a pass speaks against a failure, where a matrix's jobs all report as one variant."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from flakewarden.checks.identity.ids import OUTSIDE, is_outside
from flakewarden.checks.runs.history import Results, Run

_Attempt = tuple[str, int]


def attempt_of(run: Run) -> _Attempt:
    # Not the link, which some systems give for each job.
    return run.ci.run or f"upload {run.id}", run.ci.attempt


@dataclass(frozen=True)
class Cells:
    """Runs of one suite and variant: those to compare, and others that show how wide it is."""

    runs: Sequence[Run]
    results: Mapping[int, Results]
    succeeded: _Attempt | None = None  # an attempt that is known to have ended with every job green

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
        if attempt_of(failing) == attempt_of(passing):
            return failing.instance == passing.instance
        failed = self._jobs(lambda one: one.executed(test) and not one.passed(test))
        passed = self._jobs(lambda one: one.passed(test))
        width = max(map(len, self._jobs(lambda one: one.executed(test)).values()))
        failures = max(len(failed[attempt_of(failing)]), 1)  # its own may have been retried
        if failures + len(passed[attempt_of(passing)]) > width:
            return True  # there are too few cells for none to have had both
        return self._is_its_rerun(failing, passing) and not failed[attempt_of(passing)]

    def _is_its_rerun(self, failing: Run, passing: Run) -> bool:
        """A failed job is green in a later attempt of its CI run only by running again."""
        later = failing.ci.run == passing.ci.run and failing.ci.attempt < passing.ci.attempt
        was_red = failing.exit_code != 0 and not failing.forgiven
        return later and was_red and attempt_of(passing) == self.succeeded

    def _jobs(self, counts: Callable[[Results], bool]) -> dict[_Attempt, set[str]]:
        jobs = defaultdict(set)
        for run in self.runs:
            if counts(self.results[run.id]):
                jobs[attempt_of(run)].add(run.instance)
        return jobs


def unnamed_cells(runs: Sequence[Run]) -> list[Run]:
    """A failing run of each matrix whose jobs, on one commit, share a variant and disagree."""
    groups = defaultdict(list)
    for run in runs:
        groups[attempt_of(run), run.suite, run.variant, run.shard].append(run)
    found = {
        (run.suite, run.variant): run
        for group in groups.values()
        for run in group
        if run.failed and any(o.instance != run.instance and not o.failed for o in group)
    }
    return list(found.values())
