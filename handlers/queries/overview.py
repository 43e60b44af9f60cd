"""The suspects of many repositories, as they were last judged. Nothing is judged here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.leases.terms import ends_soon
from flakewarden.checks.repository.owners import plain_owner
from flakewarden.checks.runs.lanes import PULL_PREFIX, branch_lane
from flakewarden.checks.text.documents import shown
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.ports.ledger import Ledger, Listed
from flakewarden.handlers.queries.paging import fits, paged
from flakewarden.handlers.queries.view import Data

NOBODY = "nobody"
_COUNTED = ("red", "owned", "ending", "elsewhere")
_MOST_OWNERS = 100


class _Row(NamedTuple):
    repository: str
    state: str
    is_ending: bool
    listed: Listed


def _by_blocked(row: _Row) -> tuple[object, ...]:
    toll = row.listed.toll
    return -toll.pulls_blocked, -toll.seconds_lost, -toll.flakes


_SORTS: dict[str, Callable[[_Row], Any]] = {
    "blocked": _by_blocked,
    "time": lambda row: (-row.listed.toll.seconds_lost, _by_blocked(row)),
    "rate": lambda row: -(n := row.listed.toll.flakes) / max(n + row.listed.passed, 1),
    "ends": lambda row: row.listed.standing.expires_on or date.max,
}


@dataclass(frozen=True, kw_only=True)
class Asked:
    """The filters, the order and the page. What is empty lets everything through."""

    q: str = ""
    state: str = ""
    owner: str = ""
    repository: str = ""
    sort: str = ""
    page: int = 1

    def __post_init__(self) -> None:
        for name, known in (("state", (*_COUNTED, "explained")), ("sort", tuple(_SORTS))):
            if (value := getattr(self, name)) and value not in known:
                raise BadInput(f"{name} should be one of {', '.join(known)}; it is {shown(value)}")


def overview_of(
    ledger: Ledger, repositories: Sequence[Repository], asked: Asked, today: date
) -> Data:
    wanted = asked.repository.casefold()
    exact = [one for one in repositories if one.name.casefold() == wanted]
    by_id = {one.id: one for one in exact or repositories if fits(wanted, one.name)}
    rows = [*_rows(ledger.suspects_of(by_id), by_id, today)]
    if asked.q:
        rows = [row for row in rows if fits(asked.q, row.listed.identity.test)]
    if owner := plain_owner(asked.owner):
        rows = [row for row in rows if owner in map(plain_owner, _owners(row))]
    open_rows = [row for row in rows if row.state != "explained"]
    if asked.state == "ending":
        rows = [row for row in rows if row.is_ending]
    else:
        rows = [row for row in rows if row.state == asked.state] if asked.state else open_rows[:]
    rows.sort(key=lambda row: (row.repository, row.listed.identity))
    rows.sort(key=_SORTS[asked.sort or ("ends" if asked.state == "ending" else "blocked")])
    page, where = paged(rows, asked.page)
    by_owner, by_name = defaultdict(list), defaultdict(list)
    spelt: dict[str, str] = {}
    for row in open_rows:
        by_name[row.repository].append(row)
        for one in _owners(row):
            by_owner[spelt.setdefault(plain_owner(one), one)].append(row)
    owners = [{"owner": name, **_counts(theirs)} for name, theirs in by_owner.items()]
    homes = [
        {"name": one.name, "private": one.private, **_counts(by_name[one.name])}
        for one in sorted(by_id.values(), key=lambda one: one.name.casefold())
        if by_name[one.name] or not (asked.q or asked.owner)
    ]
    return where | {
        "totals": _counts(open_rows),
        "suspects": [_suspect(row, today) for row in page],
        "owners": sorted(owners, key=_worst_first)[:_MOST_OWNERS],
        "repositories": sorted(homes, key=_worst_first),
    }


def _rows(
    listed: Iterable[Listed], repositories: Mapping[int, Repository], today: date
) -> Iterator[_Row]:
    """Each test once: as the default branch has it, or else as flaky in pull requests."""
    lanes = {id: branch_lane(one.default_branch) for id, one in repositories.items()}
    on_branch, in_pulls = {}, {}
    for one in listed:
        if one.lane == lanes[one.repository]:
            on_branch[one.repository, one.identity] = one
        # A fork's runs leave no toll, and what only a fork has said is not for this list.
        elif one.lane.startswith(PULL_PREFIX) and one.standing.state == "red" and one.toll.flakes:
            in_pulls[one.repository, one.identity] = one
    for key, one in (in_pulls | on_branch).items():
        name, standing = repositories[one.repository].name, one.standing
        if key in in_pulls and (key not in on_branch or standing.state == "explained"):
            yield _Row(name, "elsewhere", False, in_pulls[key])
        else:
            end = standing.expires_on if standing.state == "owned" else None
            yield _Row(name, standing.state, bool(end and ends_soon(end, today)), one)


def _owners(row: _Row) -> tuple[str, ...]:
    return row.listed.standing.owners or (NOBODY,)


def _counts(rows: Sequence[_Row]) -> Data:
    counts = Counter(row.state for row in rows)
    counts["ending"] = sum(row.is_ending for row in rows)
    lost = sum(row.listed.toll.seconds_lost for row in rows)
    return {name: counts[name] for name in _COUNTED} | {"seconds_lost": lost}


def _worst_first(counts: Data) -> tuple[int, ...]:
    return -counts["red"], -counts["ending"], -counts["seconds_lost"], -counts["owned"]


def _suspect(row: _Row, today: date) -> Data:
    listed, standing, toll = row.listed, row.listed.standing, row.listed.toll
    end = standing.expires_on
    return {
        "repository": row.repository,
        "suite": listed.identity.suite,
        "test": listed.identity.test,
        "state": row.state,
        "since": datetime.fromtimestamp(listed.since, UTC).isoformat(),
        "owners": standing.owners,
        "lease": {"expires_on": str(end), "days_left": (end - today).days} if end else None,
        "runs": listed.passed + toll.flakes,
        "failed": toll.flakes,
        "pulls_blocked": toll.pulls_blocked,
        "seconds_lost": toll.seconds_lost,
    }
