"""Builds the facts of a verdict by hand, with no App, ledger or GitHub.

It works nothing out that the ledger would: a table says which pass a failure is paired with.
"""

import itertools
import json
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from flakewarden.checks.attempts import Location
from flakewarden.checks.fixes.declared import blobs_of, declarations
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.amendments import LeaseFacts
from flakewarden.checks.gate.approvals import Approval, Override, People
from flakewarden.checks.gate.decisions import DECISIONS_PATH
from flakewarden.checks.gate.files import read_gate
from flakewarden.checks.gate.leases import LEASES_PATH
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import FailingRow, History, Identity, Results, Run, Toll
from flakewarden.checks.runs.upload import CiJob, Origin
from flakewarden.checks.suspects.indictment import Scope
from flakewarden.checks.suspects.moves import RecordedMove
from flakewarden.checks.verdict import Facts, judge
from tests.verdicts.memory_git import MemoryGit

START = datetime(2027, 1, 4, 9, tzinfo=UTC)
SUITE = "tests"
FILE = "tests/test_cart.py"
TEST, OTHER = f"{FILE}::test_total", f"{FILE}::test_empty"
FILES = {
    "cart.py": "def total(prices):\n    return sum(set(prices))\n",
    FILE: "def test_total():\n    assert total([1]) == 1\n\n\ndef test_empty():\n    pass\n",
}
FIX = {"cart.py": "def total(prices):\n    return sum(prices)\n"}
FEATURE = {"feature.py": "a = 1\n"}
SAID = "41 == 42"
ROLES = {"maintainer": "maintain", "reader": "read"}  # anyone else may write


def policy(text):
    return {POLICY_PATH: text}


def lease(test=TEST, **fields):
    """A valid row, which holds through 14 January. A field that is None is left out."""
    row = {"test_id": test, "owner": "@author", "reason": "the order of a set, PAY-7"}
    row |= {"expires_on": "2027-01-14", "leased_on": "2027-01-04", "failure_rate": {"in_ci": "1/2"}}
    return {key: value for key, value in (row | fields).items() if value is not None}


def leases(*rows):
    return {LEASES_PATH: json.dumps({"leases": rows})}


def decisions(*rows):
    usual = {"reason": "the disk was full", "decided_on": "2027-01-04"}
    return {DECISIONS_PATH: json.dumps({"decisions": [usual | row for row in rows]})}


def claim(*tests, causes="cart.py", mechanism="randomness"):
    """A commit message that declares a fix."""
    lines = (f"Flake-cause: {t} => {causes}\nFlake-mechanism: {mechanism}" for t in tests or [TEST])
    return "\n\n".join(["Fix the total", *lines])


def listing(*tests, skipped=(), suite=SUITE):
    """The inventory of one suite."""
    return {suite: Results(inventory=Inventory((*tests, *skipped)), skipped={*skipped})}


def file_of(test):
    return test.partition("::")[0]


def location(test=TEST, kind="AssertionError"):
    return f"{kind} in {test.partition('::')[2].partition('[')[0]}"


@dataclass
class Pull:
    number: int
    start: str
    head: str
    fork: bool = False
    body: str = ""
    approvals: list[Approval] = field(default_factory=list)
    override: Override | None = None
    landed_as: str | None = None
    deleted: frozenset | None = frozenset()  # its new tests that had gone when it merged
    related: str = ""  # the same for pull requests that share code


class Shop:
    """A repository with two tests, and all that is known of it.

    `on` is a pull request, a commit of main, or None for the tip of main.
    """

    def __init__(self, files=None):
        self.git = MemoryGit()
        self.root = self.main = self.git.add(None, FILES | (files or {}))
        self.now = START
        self.pulls, self.runs, self.proofs, self.moves, self.jobs = [], [], [], [], []
        self.rows = defaultdict(list)
        self._numbers = itertools.count(1)

    def push(self, files=None, message="Change", *, to=None, by="author"):
        """Commits to main or to a pull request. With no files it adds one that bears on nothing."""
        files = files or {f"module_{next(self._numbers)}.py": "a = 1\n"}
        if to:
            to.head = self.git.add(to.head, files, message, by)
            return to.head
        self.main = self.git.add(self.main, files, message, by)
        return self.main

    def pull(self, files=None, message="Change", *, by="author", **fields):
        self.pulls.append(pull := Pull(len(self.pulls) + 1, self.main, self.main, **fields))
        self.push(files, message, to=pull, by=by)
        return pull

    def merge(self, pull):
        """Squashes it, so that its commits are no ancestors of main."""
        paths = (change.path for change in self.git.changes(pull.start, pull.head))
        texts = {path: read_file(self.git, pull.head, path) for path in paths}
        pull.landed_as = self.push(
            {p: text and text.decode() for p, text in texts.items()}, "Merge"
        )
        self.proofs = [
            replace(proof, landings={"main": self.main}) if proof.pull == pull.number else proof
            for proof in self.proofs
        ]

    def approve(self, pull, by="maintainer", **fields):
        usual = {"role": ROLES.get(by, "write"), "bot": by.endswith("[bot]"), "head": pull.head}
        pull.approvals.append(Approval(login=by, at=self.tick(), **usual | fields))
        return pull

    def ask_override(self, pull, by="author"):
        pull.override = Override(head=pull.head, requester=by, reason="an outage", at=self.tick())

    def tick(self):
        self.now += timedelta(minutes=1)
        return self.now

    def run(self, on=None, *, branch="main", **fields):
        number = len(self.runs) + 1
        if isinstance(on, Pull):
            origin, fork = Origin(head=on.head, pull=on.number, target="main"), on.fork
        else:
            origin, fork = Origin(head=on or self.main, branch=branch), False
        usual = {
            "commit": origin.head,
            "tree": self.git.commit(origin.head).tree,
            "suite": SUITE,
            "variant": "linux",
            "ci": CiJob(url=f"https://github.test/acme/shop/actions/runs/{number}/attempts/1"),
            "ran_at": self.tick(),
        }
        self.runs.append(Run(id=number, origin=origin, fork=fork, **usual | fields))
        return self.runs[-1]

    def fail(self, on=None, test=TEST, *, run=None, kind="AssertionError", said=SAID, **fields):
        """Records a failure. `passes` or `went_away` say what became of it."""
        run = run or self.run(on)
        row = FailingRow(
            id=f"{next(self._numbers):012x}",
            run=run,
            file=file_of(test),
            blob=self.git.blob_id(run.commit, file_of(test)),
            digest=f"{kind}: {said}",
            location=location(test, kind),
            **fields,
        )
        self.rows[Identity(run.suite, test)].append(row)
        return row

    def flake(self, on=None, test=TEST, *, branch="main", suite=SUITE, **fields):
        """Records a failure, and a pass on the same tree."""
        failed, passed = (self.run(on, branch=branch, suite=suite) for _ in range(2))
        return self.fail(test=test, run=failed, passes=(passed,), **fields)

    def episode(self, on=None, **fields):
        """Records a failure that went away with the next commit, which does not bear on it."""
        self.push(to=on)
        failed = self.run(on)
        self.push(to=on)
        return self.fail(run=failed, went_away=self.run(on), **fields)

    def prove(self, on=None, test=TEST, *, kind="AssertionError", said=SAID, varies=False):
        """Accepts the claimed fix of this test, whose parent failed in this way."""
        fixes = self.declared(on).fixes
        claimed = [one for one in fixes if one.test == test][-1]
        self.proofs.append(
            Proof(
                attempt=f"{next(self._numbers):064x}",
                test=test,
                suite=SUITE,
                pull=on and on.number,
                fix=claimed.fix,
                causes=claimed.causes,
                test_file=blobs_of(self.git, file_of(test), claimed.parent, claimed.fix),
                locations=(
                    Location(
                        location=location(test, kind),
                        failed=25,
                        digests=(f"{kind}: {said}",),
                        varies=varies,
                    ),
                ),
                declared_for=tuple(one.test for one in fixes if one.test != test),
            )
        )
        return on

    def fix(self, files=FIX, **shown):
        """A pull request whose fix of TEST has been accepted."""
        return self.prove(self.pull(files, claim()), **shown)

    def move(self, old, new, on=None, *, into=SUITE, approved=False):
        """Records a move that the inventories bore out."""
        route = {"source": SUITE, "destination": into, "pull": on and on.number}
        self.moves.append(
            RecordedMove(move=Move(old, new), recorded_at=self.tick(), approved=approved, **route)
        )

    def declared(self, pull):
        start, head = (pull.start, pull.head) if pull else (self.root, self.main)
        commits = self.git.commits(start, head)
        return declarations(
            self.git,
            commits,
            description=pull.body if pull else "",
            start=start,
            head=head,
            resolve=lambda name: next((c.id for c in commits if c.id.startswith(name)), None),
        )

    def judge(self, pull=None, **fields):
        return judge(self.facts(pull, **fields))

    def facts(self, pull=None, *, lease_facts=None, runs_each=2, sole_writer=None, **fields):
        """The facts of a pull request, or of main. `fields` replace those of `Facts`."""
        subject = self._subject(pull)
        histories = [
            History(
                identity=test,
                rows=tuple(rows),
                passed=(runs_each - 1) * len(rows),
                toll=Toll(flakes=len(rows)),
            )
            for test, rows in self.rows.items()
        ]
        usual = {
            "git": self.git,
            "now": self.now,
            "subject": subject,
            "gate": read_gate(self.git, self.main),
            "scope": self._scope(pull),
            "histories": histories,
            "lease_facts": LeaseFacts(
                repository="acme/shop", today=self.now.date(), **lease_facts or {}
            ),
            "before": listing(TEST, OTHER),
            "after": listing(TEST, OTHER),
            "people": People(
                approvals=tuple(pull.approvals if pull else ()),
                involved=frozenset(["author"]),
                sole_writer=sole_writer,
            ),
            "override": pull and pull.override,
            "declarations": self.declared(pull),
            "proofs": self.proofs,
            "jobs": self.jobs,
            "has_runner": True,
            "fork": bool(pull and pull.fork),
            "runs": [run for run in self.runs if run.commit == subject.commit],
            "moves": self.moves,
        }
        return Facts(**usual | fields)

    def _subject(self, pull):
        if pull is None:
            return Subject.on_branch("main", self.main)
        return Subject(
            commit=pull.head,
            head=pull.head,
            base=self.main,
            start=pull.start,
            branch="main",
            pull=pull.number,
            paths=frozenset(change.path for change in self.git.changes(pull.start, pull.head)),
        )

    def _scope(self, pull):
        return Scope(
            judged_branches=frozenset(["main", "release"]),
            pulls_of={run.id: frozenset([run.origin.pull]) for run in self.runs if run.origin.pull},
            landed=frozenset(one.number for one in self.pulls if one.landed_as),
            own=frozenset([pull.number] if pull else []),
            deleted={p.number: p.deleted for p in self.pulls if p.landed_as and p.deleted},
            unjudged={p.number: self._subject(p) for p in self.pulls if p.deleted is None},
            lineage=lambda number: {self.pulls[number - 1].related or str(number)},
        )
