"""Which of a test's indicting failures still stand, and why."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from flakewarden.checks.attempts.locations import showed
from flakewarden.checks.fixes.declared import DeclaredFix, code_refusal
from flakewarden.checks.fixes.proofs import (
    Proof,
    presence,
    ran_with_fix,
)
from flakewarden.checks.fixes.recurrences import Recurrence, recurrences
from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.gate.policy.model import Suite
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.suspects.generated_reports import generated_at
from flakewarden.checks.suspects.indictment import Indictment, indictments, indictments_of
from flakewarden.checks.suspects.moves import RecordedMove
from flakewarden.checks.verdict.claims import is_over
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.parents import claimed_fixes
from flakewarden.checks.verdict.rerecording import reach

# Of several looks at one fix, the one that says most of a failure speaks.
_NEAREST = ("recurred", "other-failure", "other-bytes")


@dataclass(frozen=True, kw_only=True)
class Account:
    """One test's indicting failures: all that there ever were, and those that still stand."""

    history: History
    ever: tuple[Indictment, ...]
    standing: tuple[Indictment, ...]
    undecided: tuple[FailingRow, ...]
    beyond_fix: tuple[FailingRow, ...]
    fixed: bool  # an accepted fix for it is in what is being judged
    claimed: bool  # by this pull request
    reasons: tuple[Reason, ...]


class Explainer:
    """Holds failures against the decisions, fixes, moves and reports that may explain them."""

    def __init__(
        self, facts: Facts, histories: Sequence[History], decisions: Sequence[Decision]
    ) -> None:
        self._facts, self._claimed = facts, claimed_fixes(facts)
        self._by_failure = {failure: row for row in decisions for failure in row.failures}
        self._by_run = {row.run.rstrip("/"): row for row in decisions if row.run}
        self.proofs = [proof for proof in facts.proofs if not code_refusal(facts.git, proof.causes)]
        self.presence = {p.attempt: presence(facts.git, p, facts.subject) for p in self.proofs}
        self._recurrences = {
            proof.attempt: recurrences(facts.git, proof, histories, self.proofs, facts.scope)
            for proof in self.proofs
            if self._is_in(proof)
        }

    def account(self, history: History) -> Account:
        facts = self._facts
        proofs = [proof for proof in self.proofs if proof.is_for(history)]
        again = [
            found
            for recurred in self._recurrences.values()
            for found in recurred
            if found.history.identity == history.identity
        ]
        ever = standing = _with_recurrences(indictments_of(history, facts.scope), again)
        undecided, reasons = self._undecided(history), []
        if len(undecided) < len(history.rows):
            reasons = [
                because("decided", decision=decision, own=decision not in facts.gate.decisions)
                for decision in dict.fromkeys(self._decision(history, one.row) for one in ever)
                if decision
            ]
            ids = {row.id for row in undecided}
            again = [found for found in again if found.row.id in ids]
            standing = _with_recurrences(indictments(undecided, facts.scope), again)
        for reason, explains in self._explanations(history, proofs):
            rest = [one for one in standing if not explains(one.row)]
            reasons += [reason] if len(rest) < len(standing) else []
            standing = rest
        rows = [one.row for one in standing]
        shortfalls, beyond = self._shortfalls(history, proofs, rows)
        reasons += shortfalls
        if possible := [found.row for found in again if not found.certain]:
            reasons.append(because("possible-recurrence", rows=possible))
        unapproved = bool(rows) and any(
            moved.pull and moved.pull == facts.subject.pull and not moved.approved
            for moved in self._moves_out(history)
        )
        if unapproved:
            reasons.append(because("move-needs-approval", suite=history.identity.suite))
        return Account(
            history=history,
            ever=tuple(ever),
            standing=tuple(standing),
            undecided=tuple(undecided),
            beyond_fix=tuple(beyond),
            fixed=any(map(self._is_in, proofs)),
            claimed=unapproved
            or any(self.presence[proof.attempt] == "proposed" for proof in proofs)
            or any(self._is_open(claim) for claim in self._claims(history)),
            reasons=tuple(reasons),
        )

    def _claims(self, history: History) -> list[DeclaredFix]:
        """The claims about a test. On a branch, one that has been proven is over."""
        claims = (one for one in self._claimed if history.answers_to(one.test))
        return [one for one in claims if self._facts.subject.pull or not is_over(self._facts, one)]

    def _is_open(self, claim: DeclaredFix) -> bool:
        """Whether the claim stands in for the advice to fix the test."""
        looks = (look for look in self._facts.jobs_of(Look) if look.task.causes == claim.causes)
        return bool(self._facts.subject.pull) or any(look.dispatch.is_open for look in looks)

    def _is_in(self, proof: Proof) -> bool:
        return self.presence[proof.attempt] in ("landed", "proposed")

    def _undecided(self, history: History) -> Sequence[FailingRow]:
        if not (self._by_failure or self._by_run):
            return history.rows
        return [row for row in history.rows if not self._decision(history, row)]

    def _decision(self, history: History, row: FailingRow) -> Decision | None:
        decision = self._by_failure.get(row.id)
        if decision and history.answers_to(decision.test_id or ""):
            return decision
        return self._by_run.get(row.run.ci.url.rstrip("/"))

    def _explanations(
        self, history: History, proofs: Sequence[Proof]
    ) -> Iterator[tuple[Reason, Callable[[FailingRow], bool]]]:
        facts, (suite, test) = self._facts, history.identity
        subject = facts.subject

        def by_fix(proof: Proof) -> Callable[[FailingRow], bool]:
            return lambda row: self._unmet(proof, history, row) is None

        for proof in filter(self._is_in, proofs):
            own = self.presence[proof.attempt] == "proposed"
            landing = proof.landings.get(subject.branch) == subject.commit
            yield because("fixed", proof=proof, own=own or landing), by_fix(proof)

        for moved in self._moves_out(history):
            if moved.approved:
                own = subject.pull is not None and moved.pull == subject.pull
                yield because("moved", suite=suite, own=own), lambda row: row.run.suite != suite

        for artifact in facts.gate.policy.artifacts:
            if any(history.answers_to(n) or fnmatchcase(test, n) for n in artifact.tests):
                report = read_file(facts.git, subject.holder(artifact.path), artifact.path)
                if at := generated_at(report, facts.now):
                    own = artifact.path in subject.paths
                    reason = because("regenerated", path=artifact.path, at=at, own=own)
                    yield reason, lambda row, at=at: row.run.ran_at < at  # type: ignore[misc]

    def _moves_out(self, history: History) -> list[RecordedMove]:
        """The moves that took it into a suite that is not hermetic, while that suite lists it."""
        facts, (suite, test) = self._facts, history.identity
        if facts.gate.policy.suites.get(suite, Suite()).hermetic:
            return []
        if suite not in facts.present or not facts.present[suite].lists(test):
            return []
        return [
            moved
            for moved in facts.moves
            if moved.source != suite and history.identity in map(moved.apply, history.earlier)
        ]

    def _unmet(self, proof: Proof, history: History, row: FailingRow) -> str | None:
        """The first of the conditions on a single failure that this fix does not meet."""
        git = self._facts.git
        if self._recurrence(proof, row):
            return "recurred"
        if shown := proof.shown_on_bytes_of(git, row):
            return None if showed(shown, history, row) else "other-failure"
        if self._facts.gate.policy.older_failures != "explain" or ran_with_fix(git, proof, row):
            return "other-bytes"
        return None if proof.reproduced(history, row) else "other-failure"

    def _recurrence(self, proof: Proof, row: FailingRow) -> Recurrence | None:
        return next((r for r in self._recurrences[proof.attempt] if r.reopens(row)), None)

    def _shortfalls(
        self, history: History, proofs: Sequence[Proof], rows: Sequence[FailingRow]
    ) -> tuple[list[Reason], list[FailingRow]]:
        """Why the latest fix leaves these rows standing, and which of them need a decision."""
        facts = self._facts
        if not rows:
            return [], []
        claim = next((one for one in reversed(self._claims(history)) if not one.refusal), None)
        if claim and not any(proof.causes == claim.causes for proof in proofs):
            return self._on_other_bytes(history, rows, claim)  # said before any run is spent
        if not proofs:
            return [], []
        proof = next(filter(self._is_in, reversed(proofs)), proofs[-1])
        if not self._is_in(proof):
            return [because(f"fix-{self.presence[proof.attempt]}", proof=proof)], []
        looks = [one for one in proofs if one.causes == proof.causes and self._is_in(one)]
        unmet = defaultdict(list)
        for row in rows:
            codes = {str(self._unmet(one, history, row)) for one in looks}
            unmet[min(codes, key=_NEAREST.index)].append(row)
        others = unmet.pop("other-bytes", [])
        reasons, beyond = self._on_other_bytes(history, others, proof)
        # Once the fix has landed, another failure with it in is simply a new flake.
        if self.presence[proof.attempt] == "proposed":
            settled = {row.id for row in beyond}
            for row in others:
                if row.id not in settled and ran_with_fix(facts.git, proof, row):
                    unmet["other-failure"].append(row)
        reasons += [
            because(
                code, rows=found, proof=proof, fix=proof, again=self._recurrence(proof, found[0])
            )
            for code, found in unmet.items()
        ]
        return reasons, [*beyond, *unmet.get("other-failure", [])]

    def _on_other_bytes(
        self, history: History, rows: Sequence[FailingRow], fix: DeclaredFix | Proof
    ) -> tuple[list[Reason], list[FailingRow]]:
        found = reach(self._facts, history, rows, fix)
        code = "other-bytes" if isinstance(fix, Proof) else "will-be-other-bytes"
        reasons = [because(code, rows=one.rows, unreached=one, fix=fix) for one in found.unreached]
        if found.waiting:
            reasons.append(because("will-be-rerecorded", rows=found.waiting, fix=fix))
        return reasons, [row for one in found.unreached for row in one.rows]


def _with_recurrences(
    found: Sequence[Indictment], again: Sequence[Recurrence]
) -> Sequence[Indictment]:
    """The indictments, with each reproduced failure that is certainly back.

    On a judged branch such a failure indicts with no pass beside it.
    """
    if not again:
        return found
    known = {one.row.id for one in found}
    added = {
        recurrence.row.id: Indictment(recurrence.row, None, recurrence.wide)
        for recurrence in again
        if recurrence.certain and recurrence.row.id not in known
    }
    return sorted([*found, *added.values()], key=lambda one: one.row.run.id)
