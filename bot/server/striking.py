"""Strikes a leaked value from the App's stores, and then from GitHub."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from flakewarden.bot.github import GitHubApp
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.ledger.database import erase_remnants
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.striking import Striking
from flakewarden.bot.server.stores import open_queue
from flakewarden.bot.settings import Settings
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.redaction.documents import Strike
from flakewarden.handlers.ports.github import GitHubError, Unavailable
from flakewarden.handlers.routing import Router
from flakewarden.handlers.striking import Post, commits_with_checks, strike_checks, strike_texts
from flakewarden.handlers.warden import Warden

SHORTEST = 6
_ALWAYS = datetime.fromtimestamp(0, UTC)


@dataclass
class Struck:
    """Where a value was found."""

    stored: Counter[str] = field(default_factory=Counter)
    posts: list[Post] = field(default_factory=list)
    unreached: dict[str, str] = field(default_factory=dict)  # repositories, and why


def strike_value(
    settings: Settings, value: str, name: str | None, *, dry: bool, say: Callable[[str], None]
) -> Struck:
    """Strikes the value everywhere, or in a dry run only finds it.

    On GitHub it searches the named repository, or else those whose ledger held the value.
    """
    if len(value.strip()) < SHORTEST:
        raise BadInput(f"a value of fewer than {SHORTEST} characters is in ordinary text too")
    settings.require_credentials()
    strike, struck = Redactor([value]).strike, Struck()
    with ExitStack() as stack:
        queue = stack.enter_context(open_queue(settings))
        ledger = stack.enter_context(closing(Ledger(settings.store_url("ledger"))))
        names = ledger.names(name.strip() if name else None)
        if name and not names:
            raise BadInput(f"the ledger has no repository called {name!r}")
        since = {id: _from_ledger(ledger, id, strike, struck, dry=dry) for id in names}
        if struck.stored and not dry:
            erase_remnants(ledger.engine)
        struck.stored += Counter(jobs=queue.strike(strike, dry=dry))
        app = GitHubApp(
            app_id=settings.app_id, private_key=settings.key(), api_url=settings.github_api_url
        )
        router = Router(stack.enter_context(app), ledger, partial(datetime.now, UTC))
        for id in (id for id in names if since[id] or name):
            if (repository := ledger.repository(id)) is None:
                struck.unreached[names[id]] = "the App is not installed on it"
                continue
            try:
                warden = router.warden(repository)
                _from_github(warden, since[id] or _ALWAYS, strike, struck, dry=dry, say=say)
            except GitHubError as error:
                struck.unreached[names[id]] = str(error)
            else:
                if not dry:
                    ledger.moments.remove(_mark(id))
    return struck


def _mark(repository: int) -> str:
    """The name of the moment that marks a strike as begun.

    It stands until GitHub is done too, since the ledger no longer tells where the value was.
    """
    return f"striking {repository}"


def _from_ledger(
    ledger: Ledger, repository: int, strike: Strike, struck: Struck, *, dry: bool
) -> datetime | None:
    """Strikes from one ledger, and returns from when the value may have been posted, if ever."""
    store = Store(ledger.engine, repository)
    (found := Striking(store, strike, dry=True)).run()
    moments = [ledger.moments.get(_mark(repository)), found.counts and (found.since or _ALWAYS)]
    since = min((moment for moment in moments if moment), default=None)
    if found.counts and since and not dry:
        ledger.moments.put([_mark(repository)], since)
        Striking(store, strike, dry=False).run()
    struck.stored += found.counts
    return since


def _from_github(
    warden: Warden,
    since: datetime,
    strike: Strike,
    struck: Struck,
    *,
    dry: bool,
    say: Callable[[str], None],
) -> None:
    def patiently(work: Callable[[], Iterable[Post]]) -> None:
        while True:
            try:
                for post in work():
                    struck.posts += [] if post in struck.posts else [post]
            except Unavailable as error:
                if not error.retry_after:
                    raise
                say(f"Waiting {error.retry_after:.0f} s for GitHub's rate limit.")
                time.sleep(error.retry_after)
            else:
                return

    commits = commits_with_checks(warden, since)
    name = warden.repository.name
    say(f"{name}: searching issues, comments and checks (commits: {len(commits):,}).")
    patiently(partial(strike_texts, warden, strike, dry=dry))
    for commit in commits:
        patiently(partial(strike_checks, warden, commit, strike, dry=dry))
