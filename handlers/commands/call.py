"""One command, and the verdict that its author had in front of them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import candidates, find_test, names_test
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict import Facts, Verdict, judge
from flakewarden.handlers.facts.gathering import Judged, gather, known_names, of_branch, of_pull
from flakewarden.handlers.ports.events import Commented
from flakewarden.handlers.ports.records import PullState
from flakewarden.handlers.tracking.branches import advance, read_pull
from flakewarden.handlers.warden import Warden


class Declined(BadInput):
    """The command is well formed, but cannot be carried out."""


class Explained(Declined):
    """A refusal whose message a template has written already."""


class Call:
    """One command being carried out: where it was given, and what holds there now."""

    def __init__(self, warden: Warden, event: Commented) -> None:
        self.warden = warden
        self.event = event

    @cached_property
    def pull(self) -> PullState | None:
        """The open pull request that it was made on, as that is now."""
        advance(self.warden, self.warden.repository.default_branch)
        state = read_pull(self.warden, self.event.number) if self.event.on_pull else None
        return state if state and state.pull.state == "open" else None

    @property
    def asked_in(self) -> tuple[int, int]:
        """Where its reply belongs, as a job stores that."""
        return self.event.number, self.event.comment

    @property
    def target(self) -> str:
        """Where leases and decisions land: the default branch, whose rows count everywhere."""
        return self.warden.repository.default_branch

    @property
    def approver(self) -> dict[str, object]:
        """What a reply needs, to say who may approve."""
        second_person = self.warden.gate(self.target).policy.second_person
        return {"login": self.event.login, "second_person": second_person}

    def open_pull(self) -> PullState:
        if self.pull is None:
            raise Declined("this pull request is not open")
        return self.pull

    def require_named(self, commit: str | None) -> None:
        """Refuses a commit that is not the head, and a fork's head that is not named."""
        pull = self.open_pull().pull
        if commit and not pull.head.startswith(commit):
            raise Declined(f"the head is {pull.head[:12]} now, not {commit[:12]}")
        if pull.fork and not commit:
            raise BadInput(f"a fork's code runs only when you name it: add commit={pull.head}")

    def change_pull(self, **fields: object) -> None:
        self.pull = replace(self.open_pull(), **fields)  # type: ignore[arg-type]
        self.warden.pulls.put(self.pull)

    def judged(self, also: Iterable[str] = ()) -> tuple[Facts, Verdict]:
        facts = gather(self.warden, *self._subject(), also)
        return facts, judge(facts)

    def verdict_on(self, pull: int) -> Verdict:
        [state] = self.warden.pulls.some([pull])
        return judge(gather(self.warden, *of_pull(self.warden, state)))

    def names(self, verdict: Verdict) -> set[str]:
        return known_names(self.warden, verdict)

    def identify(self, typed: str, facts: Facts, verdict: Verdict) -> tuple[str, Identity]:
        """The test that the typed words name.

        Any test that runs will do, but one that has failed is meant first.
        """
        known = self.names(verdict)
        if not candidates(typed, known):
            known |= {test for results in facts.present.values() for test in results.inventory}
        name = find_test(typed, known)
        failed = [one.history.identity for one in verdict.suspects]
        failed += self.warden.ledger.failures.identities()
        listed = (
            Identity(suite, name) for suite, r in facts.present.items() if name in r.inventory
        )
        suites = (one.suite for one in chain(failed, listed) if names_test(name, *one))
        suite = next(suites, "")
        return name, Identity(suite, name.removeprefix(f"{suite}:"))

    def _subject(self) -> Judged:
        if self.pull:
            return of_pull(self.warden, self.pull)
        if judged := of_branch(self.warden):
            return judged
        raise Declined("the default branch has no commit yet")
