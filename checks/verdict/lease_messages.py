"""Which messages of a leased test are its flake's. A lease covers a flake, not a breakage."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from flakewarden.checks.runs.breakage import plain_breakage
from flakewarden.checks.runs.history import FailingRow, History, Message, Run
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.runs.upload import Origin
from flakewarden.checks.signatures import varies
from flakewarden.checks.suspects.indictment import Scope


@dataclass(frozen=True, kw_only=True)
class LeaseMessages:
    """What a leased test is known to say when it flakes, and what it says on its branch."""

    # By location, where the messages do not vary: wordings, or digests if only numbers vary.
    usual: Mapping[str, frozenset[str]] = field(default_factory=dict, hash=False)
    branch: str = ""
    # With the commit that failed so, and with None while the test has not passed since.
    on_branch: frozenset[tuple[str | None, Message]] = frozenset()

    def is_new(self, message: Message, origin: Origin) -> bool:
        """Whether the flake never said this, and the code tested did not get it from its base."""
        usual = self.usual.get(message.location)
        if usual is None or message.wording in usual or message.digest in usual:
            return False
        if origin.pull is None and origin.branch == self.branch:
            return True
        return self.on_branch.isdisjoint([(None, message), (origin.base, message)])


def lease_messages(history: History, branch: str, scope: Scope) -> LeaseMessages:
    work = partial(_lease_messages, history, branch, scope.believes)
    return history.recall("lease messages", (branch, scope.view_of(history)), work)


def _lease_messages(
    history: History, branch: str, believed: Callable[[Run], bool]
) -> LeaseMessages:
    by_location = defaultdict(list)
    broken = plain_breakage(history.rows, believed)
    for row in history.rows:
        if row.has_text and believed(row.run) and row.id not in broken:
            by_location[row.location].append(row)
    usual = {place: _usual(_flakes(rows, believed)) for place, rows in by_location.items()}
    own = [row for row in history.rows if row.run.lane == branch_lane(branch)]
    failing: set[tuple[str | None, Message]] = {(row.run.commit, row.message) for row in own}
    failing |= {(None, row.message) for row in own if row.is_open}
    return LeaseMessages(
        usual={place: said for place, said in usual.items() if said},
        branch=branch,
        on_branch=frozenset(failing),
    )


def _flakes(rows: Sequence[FailingRow], believed: Callable[[Run], bool]) -> list[FailingRow]:
    """Those that are known to be flakes. With none, those that at least went away by themselves."""
    departures = defaultdict(set)
    for row in rows:
        if row.went_away:
            departures[row.message].add(row.went_away.tree)
    sure = [
        row
        for row in rows
        if any(map(believed, row.passes)) or (row.went_away and len(departures[row.message]) > 1)
    ]
    return sure or [row for row in rows if row.went_away]


def _usual(flakes: Sequence[FailingRow]) -> frozenset[str]:
    """The finest digests that do not vary from one failing run to the next, if any."""
    wordings, digests = defaultdict(set), defaultdict(set)
    for row in flakes:
        wordings[row.run.id].add(row.message.wording)
        digests[row.run.id].add(row.digest)
    for by_run in (wordings, digests):
        if not varies(by_run.values()):
            return frozenset().union(*by_run.values())
    return frozenset()
