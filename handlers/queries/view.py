"""One judgement, and what every page says of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from flakewarden.checks.gate.leases import Lease, lease_problems
from flakewarden.checks.runs.history import History, Identity
from flakewarden.checks.runs.tolls import flakes_among
from flakewarden.checks.suspects.indictment import indictments_of
from flakewarden.checks.verdict import Suspect, judge
from flakewarden.handlers.facts.gathering import gather
from flakewarden.handlers.queries.status import heading, subject_asked
from flakewarden.handlers.views.check import Page, lease_issues
from flakewarden.handlers.warden import Warden

Data = dict[str, Any]


class Judgement:
    """A fresh judgement of a pull request or a branch, with the parts that pages share."""

    def __init__(
        self, warden: Warden, pull: int = 0, branch: str | None = None, also: Iterable[str] = ()
    ) -> None:
        self.warden = warden
        self.asked = pull, branch
        self.facts = gather(warden, *subject_asked(warden, pull, branch), also)
        self.verdict = judge(self.facts)

    def heading(self) -> Data:
        return heading(self.warden, self.facts, self.verdict)

    @cached_property
    def page(self) -> Page:
        return Page(self.warden, self.facts, self.verdict)

    def indicting(self, history: History) -> set[str]:
        """The ids of the failures that make the test a suspect here, explained or not."""
        found = {one.row.id for one in indictments_of(history, self.facts.scope)}
        return found | self._from_pulls.intersection(row.id for row in history.rows)

    def pulls_hit(self, history: History) -> list[int]:
        """The pull requests in which the test failed in a way that has been seen to flake.

        Those in which it failed in another way and stayed failing are left out: they broke it.
        """
        flakes = flakes_among(history.rows, self.facts.scope.believes)
        return sorted(set(filter(None, (row.run.origin.pull for row in flakes))))

    def believed(self, history: History) -> History:
        """The history without what forks have said, unless they are judged here or have merged."""
        rows = tuple(row for row in history.rows if self.facts.scope.believes(row.run))
        return replace(history, rows=rows)

    @cached_property
    def in_pulls(self) -> dict[Identity, list[int]]:
        """For a branch, the open pull requests in which each test is red on its own account.

        A fork can name any test, so it counts only for those that the branch has.
        """
        found, present = defaultdict(list), self.facts.present
        lanes = {} if self.facts.subject.pull else self.warden.ledger.suspects.in_pulls()
        for state in self.warden.pulls.some(lanes):
            for (suite, test), standing in lanes[state.pull.number].items():
                is_known = not state.pull.fork or (suite in present and present[suite].lists(test))
                if standing.state == "red" and is_known:
                    found[Identity(suite, test)].append(state.pull.number)
        return {identity: sorted(numbers) for identity, numbers in found.items()}

    def lease(self, lease: Lease) -> Data:
        today = self.warden.today
        spent = any(one.spent for one in self.under(lease))
        problems = () if spent else lease_problems(lease, self.verdict.gate.policy, today)
        expired = any(problem.code == "expired" for problem in problems)
        states = {"spent": spent, "expired": expired, "invalid": problems, "live": True}
        return {
            "test_id": lease.test_id,
            "state": next(state for state, holds in states.items() if holds),
            "owner": lease.owner,
            "reason": lease.reason,
            "leased_on": lease.leased_on and str(lease.leased_on),
            "expires_on": str(lease.expires_on),
            "days_left": (lease.expires_on - today).days,
            "renewals": lease.renewals,
            "failure_rate": lease.failure_rate,
            "problems": [problem.message for problem in problems],
            "issue": self._issues.get(lease.test_id),
        }

    def under(self, lease: Lease) -> list[Suspect]:
        """The suspects that this lease names."""
        return [one for one in self._leased.get(lease.test_id, ()) if one.lease == lease]

    @cached_property
    def _from_pulls(self) -> set[str]:
        """Ids that take in other pull requests' failures, which only the verdict can tell."""
        listed = {row.id for one in self.verdict.elsewhere for row in one.rows}
        return listed | {one.row.id for s in self.verdict.suspects for one in s.standing}

    @cached_property
    def _leased(self) -> dict[str, list[Suspect]]:
        by_test = defaultdict(list)
        for suspect in self.verdict.suspects:
            if suspect.lease:
                by_test[suspect.lease.test_id].append(suspect)
        return by_test

    @cached_property
    def _issues(self) -> dict[str, int | None]:
        return lease_issues(self.warden)
