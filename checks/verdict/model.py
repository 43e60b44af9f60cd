"""The verdict, and its parts."""

from collections.abc import Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from flakewarden.checks.fixes.declared import DeclaredFix
from flakewarden.checks.gate.amendments import GateChange
from flakewarden.checks.gate.approvals import Consent, Override
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.jobs.replay import ReplayJob
from flakewarden.checks.jobs.reproduce import Look, LookPlan
from flakewarden.checks.jobs.screen import ScreenJob
from flakewarden.checks.jobs.suite import SuiteJob
from flakewarden.checks.properties.replay import ReplayVerdict
from flakewarden.checks.reasons import Reason
from flakewarden.checks.review import Finding
from flakewarden.checks.runs.history import FailingRow, History, Identity, Message, Run
from flakewarden.checks.runs.upload import Origin, PropertyRun
from flakewarden.checks.suspects.indictment import Indictment
from flakewarden.checks.suspects.states import SuspectState
from flakewarden.checks.verdict.lease_messages import LeaseMessages


@dataclass(frozen=True, kw_only=True)
class Suspect:
    """A test that has been indicted or has a lease, and its state."""

    name: str  # its identity, with its suite in front if another suite has the same one
    history: History
    state: SuspectState
    wide: bool = True  # repository-wide, rather than this pull request's alone
    standing: tuple[Indictment, ...] = ()  # neither explained nor decided
    uncovered: tuple[Indictment, ...] = ()  # nor under a live lease
    beyond_fix: tuple[
        FailingRow, ...
    ] = ()  # standing, and no claimed or accepted fix explains them
    lease: Lease | None = None
    spent: bool = False
    covers: frozenset[str] | None = None  # the locations under its lease, if that is live
    messages: LeaseMessages = field(default_factory=LeaseMessages)  # and what it covers there
    addressed: bool = False  # this pull request claims to fix it, or deletes it
    reasons: tuple[Reason, ...] = ()
    blocks: bool = False

    @property
    def file(self) -> str | None:
        return self.history.file

    @property
    def is_outside(self) -> bool:
        """Whether it is a file, class, package or suite that fails outside its tests."""
        return is_outside(self.history.identity.test)

    @property
    def locations(self) -> tuple[str, ...]:
        """Where it fails, as far as that needs a fix."""
        rows = (one.row for one in self.uncovered or self.standing)
        return tuple(sorted({row.location for row in rows if row.has_text}))

    def owns(self, row: FailingRow) -> bool:
        return self.covers is not None and (row.location in self.covers or not row.has_text)

    def says_something_new(self, row: FailingRow) -> bool:
        """Whether the failure may be a breakage, at a location that its lease covers."""
        new = row.has_text and self.messages.is_new(row.message, row.run.origin)
        return new and self.owns(row)


@dataclass(frozen=True)
class Unconfirmed:
    """A test's failures that went away on another tree, with no fix in sight."""

    name: str
    history: History
    rows: tuple[FailingRow, ...]


@dataclass(frozen=True)
class Elsewhere:
    """A branch's test that has flaked in pull requests which have not merged."""

    name: str
    history: History
    flakes: tuple[Indictment, ...]

    @property
    def rows(self) -> tuple[FailingRow, ...]:
        return tuple(one.row for one in self.flakes)


@dataclass(frozen=True, kw_only=True)
class ClaimState:
    """How far a claimed fix has come."""

    claim: DeclaredFix
    identity: Identity  # as claimed: without its parameters it names every case
    number: int  # of the next look
    look: Look | None  # the latest at these very bytes
    stage: Reason
    obstacle: Reason | None  # why not even a command can start a look now
    plan: LookPlan = field(default_factory=LookPlan)  # of the next look
    consent: Consent | None = None  # to the review's objections; None if it has none


@dataclass(frozen=True, kw_only=True)
class SharedCause:
    """Suspects with one mechanism and one cause, by their claims or by their diagnoses."""

    mechanism: str
    path: str
    tests: tuple[Identity, ...]
    fix: tuple[str, ...] = ()  # the bytes that this pull request claims as their fix
    job: SuiteJob | None = None  # of that fix's suite, shuffled and with each test alone
    failing: tuple[str, ...] | None = None  # in that job; None until it has a result

    @property
    def passed(self) -> bool:
        return self.failing == ()


@dataclass(frozen=True, kw_only=True)
class Falsified:
    """A property, and a seed with which it has failed or is being replayed."""

    identity: Identity
    seed: str
    run: Run | None = None  # in which it failed on this commit
    in_ci: PropertyRun | None = None
    job: ReplayJob | None = None  # its replay on this commit
    finding: ReplayVerdict | None = None
    earlier: ReplayVerdict | None = None  # of a replay on an earlier commit
    blocks: bool = False

    @property
    def here(self) -> bool:
        return self.job is not None


# "due" is about to be dispatched. "unasked" will not be without a command. "late" is a job that
# the check has stopped waiting for.
ScreeningStage = Literal["none", "due", "unasked", "awaited", "late", "no-answer", "done"]


@dataclass(frozen=True, kw_only=True)
class Screening:
    """How far the screening of a pull request's new and edited tests has come."""

    stage: ScreeningStage = "none"
    job: ScreenJob | None = None
    hunts: tuple[Hunt, ...] = ()  # the runner's, and those of CI jobs
    latent: tuple[Flake, ...] = ()
    blocking: frozenset[str] = frozenset()  # of those tests
    again: datetime | None = None  # when the check stops waiting

    @property
    def waits(self) -> bool:
        return self.stage in ("due", "awaited")

    @property
    def is_whole(self) -> bool:
        """Whether nothing that was to be tried has been left."""
        is_tried = all(hunt.is_whole and not hunt.broken for hunt in self.hunts)
        return self.stage in ("none", "done") and is_tried


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The check's conclusion, and all that it rests on."""

    conclusion: Literal["success", "neutral", "failure"] | None  # None: reports are awaited
    gate: Gate  # with this pull request's approved rows
    suspects: tuple[Suspect, ...] = ()  # red first
    unconfirmed: tuple[Unconfirmed, ...] = ()
    elsewhere: tuple[Elsewhere, ...] = ()  # only in a branch's verdict
    claims: tuple[ClaimState, ...] = ()
    findings: tuple[Finding, ...] = ()  # of the review; those that block are faults too
    shared: tuple[SharedCause, ...] = ()
    fix_consent: Consent | None = None  # None when no claimed fix needs a second person
    falsified: tuple[Falsified, ...] = ()  # those that block are faults too
    drift_consent: Consent | None = None  # None when no sealed path changes
    asks: tuple[GateChange, ...] = ()
    faults: tuple[Reason, ...] = ()  # what fails the check besides suspects and asks
    awaited: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    doubts: tuple[Reason, ...] = ()  # they block nothing, and rule out success
    untested: Reason | None = None  # why the commit has no test results, which rules it out too
    screening: Screening = field(default_factory=Screening)
    repair: bool = False
    observed: bool = False  # it would have failed, but for observe mode
    override: Override | None = None
    override_consent: Consent = field(default_factory=Consent)

    def in_state(self, state: SuspectState) -> list[Suspect]:
        return [suspect for suspect in self.suspects if suspect.state == state]

    def suspects_named(self, name: str) -> list[Suspect]:
        return [suspect for suspect in self.suspects if suspect.history.answers_to(name)]

    def locations_of(self, name: str) -> tuple[str, ...]:
        return tuple(sorted({at for one in self.suspects_named(name) for at in one.locations}))

    def explains(self, name: str) -> bool:
        """Whether the test is a suspect, and an explained one."""
        return {suspect.state for suspect in self.suspects_named(name)} == {"explained"}

    def owned_in(self, run: Run) -> list[Suspect]:
        """The tests that failed in this run only in ways that their live leases cover."""
        return [
            suspect
            for suspect in self.suspects
            if run.id in suspect.history.seen_in
            and (rows := [row for row in suspect.history.rows if row.run.id == run.id])
            and all(suspect.owns(row) and not row.ambiguous for row in rows)
            and not any(map(suspect.says_something_new, rows))
        ]

    def lease_over(self, suite: str, test: str, said: Set[Message], origin: Origin) -> Lease | None:
        """The live lease that would cover failures with these messages, which are not on record."""
        locations = {message.location for message in said}
        live = [(one, one.lease) for one in self.suspects if one.lease and one.covers is not None]
        for suspect, lease in live:
            history = suspect.history
            if history.rows and (suite, test) in (history.identity, *history.earlier):
                new = any(suspect.messages.is_new(message, origin) for message in said)
                return lease if locations <= (suspect.covers or set()) and not new else None
        # It has never failed, and a lease with no locations is about the first failure to come.
        fitting = (lease for _, lease in live if lease.names(suite, test))
        return next((one for one in fitting if locations <= set(one.locations or locations)), None)
