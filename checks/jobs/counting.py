"""The App's looks and the attempts committed to the repository, as one count."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from flakewarden.checks.attempts import Bundle, judge_attempt, next_look
from flakewarden.checks.attempts.looks import share_looks
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.runs.history import Identity

NONE_COMMITTED = Bundle((), ())


@dataclass(frozen=True)
class LookRecord:
    """The looks that a verdict counts."""

    looks: Sequence[Look] = ()  # oldest first
    committed: Bundle = NONE_COMMITTED

    def next_number(
        self,
        identity: Identity,
        gate: Gate,
        before: datetime | None = None,
        moves: Sequence[Move] = (),
    ) -> int:
        """The number of the test's next look. Its looks follow it through the moves."""
        suite, test = identity
        names = all_names(test, moves)
        ours = [
            (look.counted_at, look.proof is not None)
            for look in self.looks
            if look.counted_at
            and look.identity.suite == suite
            and any(share_looks(look.identity.test, name, suite) for name in names)
        ]
        bundle = self._made_locally()
        if before:
            ours = [look for look in ours if look[0] < before]
            earlier = (kept for kept in bundle.attempts if kept.attempt.made_at < before)
            bundle = replace(bundle, attempts=tuple(earlier))
        return next_look(bundle, test, suite, gate.policy, gate.decisions, ours, moves)

    def committed_proofs(self, gate: Gate, suites: Iterable[str]) -> Iterator[Proof]:
        """The proofs among committed attempts: unsigned, so none unless the policy trusts them."""
        if not gate.policy.trust_committed_attempts:
            return
        for kept in self._made_locally().attempts:
            attempt = kept.attempt
            counts = (
                self.next_number(
                    Identity(suite, attempt.test), gate, attempt.made_at, attempt.moves
                )
                for suite in ([attempt.suite] if attempt.suite else ["", *suites])
            )
            verdict = judge_attempt(kept, max(attempt.look, *counts), gate.policy)
            if verdict.accepted and attempt.mechanism:
                yield Proof(
                    attempt=kept.digest,
                    test=attempt.test,
                    suite=attempt.suite,
                    fix=attempt.fix,
                    causes=attempt.causes,
                    test_file=attempt.test_file,
                    locations=verdict.locations,
                    rerecorded=verdict.rerecorded,
                )

    def _made_locally(self) -> Bundle:
        """The committed attempts, less a runner's that someone committed too."""
        reported = {look.result.digest for look in self.looks if look.result}
        others = (kept for kept in self.committed.attempts if kept.digest not in reported)
        return replace(self.committed, attempts=tuple(others))
