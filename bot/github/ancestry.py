"""Ancestry by git, which needs no diff. GitHub's comparison does, and gives up on a large one."""

from collections.abc import Callable, Iterable, Mapping
from graphlib import TopologicalSorter

from dulwich.objects import Commit as RawCommit

from flakewarden.bot.github.packs import Packs
from flakewarden.checks.repository.git import Commit

Listed = Callable[[str], Iterable[Commit]]  # a commit and the next few behind it, with logins


def merge_base(packs: Packs, one: str, other: str) -> str | None:
    ahead = packs.commits(one, [other])
    if other not in ahead:
        return other
    parents = (
        parent for name in reversed(_oldest_first(ahead)) for parent in _parents(ahead[name])
    )
    shared = [parent for parent in dict.fromkeys(parents) if parent not in ahead]
    if one in shared:
        return one
    # Each merge of the base into a branch leaves one more. The best is behind none of the others.
    best = None
    while shared:
        best, *shared = shared
        beyond = packs.commits(best, shared) if shared else {}
        shared = [commit for commit in shared if commit in beyond]
    return best


def commits(packs: Packs, base: str, head: str, listed: Listed) -> list[Commit]:
    """The commits that head has and base lacks, oldest first."""
    ahead = packs.commits(base, [head])
    order = _oldest_first(ahead)
    # Only GitHub knows whose an address is, so it is asked until each has come up once.
    logins: dict[bytes, str | None] = {}
    for name in reversed(order):
        if not logins.keys() >= {ahead[name].author, ahead[name].committer}:
            for known in (known for known in listed(name) if known.id in ahead):
                raw = ahead[known.id]
                logins |= {raw.author: known.author, raw.committer: known.committer}
    return [_commit(ahead[name], logins) for name in order]


def _oldest_first(found: Mapping[str, RawCommit]) -> list[str]:
    by_date = sorted(found, key=lambda name: found[name].commit_time)
    order = TopologicalSorter({name: _parents(found[name]) for name in by_date}).static_order()
    return [name for name in order if name in found]


def _parents(raw: RawCommit) -> tuple[str, ...]:
    return tuple(parent.decode() for parent in raw.parents)


def _commit(raw: RawCommit, logins: Mapping[bytes, str | None]) -> Commit:
    return Commit(
        id=raw.id.decode(),
        tree=raw.tree.decode(),
        parents=_parents(raw),
        message=(raw.message or b"").decode(errors="replace").rstrip("\n"),
        author=logins[raw.author],
        committer=logins[raw.committer],
    )
