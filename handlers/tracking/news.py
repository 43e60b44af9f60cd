"""Keeps the news that is no change of a suspect's state: approvals awaited and fixes accepted."""

from collections.abc import Iterable

from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.notices.model import Entry
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.awaited import Awaited, awaited_approvals
from flakewarden.handlers.digests import digest
from flakewarden.handlers.ports.records import News
from flakewarden.handlers.warden import Warden


def note_approvals(warden: Warden, pull: int, facts: Facts, verdict: Verdict) -> None:
    """Records what a pull request awaits. That is news again only if something is added."""
    known = warden.news.get(key := _of_pull(pull))
    # Anyone can open one from a fork, and must not be able to call the team's people with it.
    awaited = [it for it in awaited_approvals(verdict) if not facts.fork or it.kind == "override"]
    if not awaited:
        if known:
            forget_approvals(warden, pull)
        return
    kinds = tuple(sorted({one.kind for one in awaited}))
    entries = {one.test: _entry(facts, one) for one in awaited if one.test}
    old = known if known and _covers(known, kinds, entries) else None
    news = News(
        key=key,
        kind="approval",
        at=old.at if old else warden.now,
        entries=tuple(entries.values()),
        pull=pull,
        awaited=kinds,
        involved=facts.people.involved,
        told=bool(old and old.told),
    )
    if news != known:
        warden.news.put(news)


def forget_approvals(warden: Warden, pull: int) -> None:
    warden.news.remove(_of_pull(pull))


def note_accepted(warden: Warden, look: Look) -> None:
    """Records an accepted fix, once for its test and its bytes."""
    key = f"fixed {digest(look.identity, look.task.causes)}"
    if not warden.news.get(key):
        warden.news.put(News(key=key, kind="fixed", at=warden.now, look=look.dispatch.id))


def _of_pull(number: int) -> str:
    return f"approval {number}"


def _covers(news: News, kinds: Iterable[str], tests: Iterable[str]) -> bool:
    return {*kinds} <= {*news.awaited} and {*tests} <= {one.test for one in news.entries}


def _entry(facts: Facts, awaited: Awaited) -> Entry:
    file = next((history.file for history in facts.named(awaited.test) if history.file), None)
    owners = (awaited.owner, *facts.code_owners(file))
    return Entry(test=awaited.test, owners=tuple(dict.fromkeys(filter(None, owners))))
