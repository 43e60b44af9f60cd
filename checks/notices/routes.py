"""The operator's routes: which notices go to which receiver."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from pydantic import SecretStr, StrictBool, field_validator

from flakewarden.checks.gate.policy.model import Table
from flakewarden.checks.notices.model import Entry, Notice, NoticeKind
from flakewarden.checks.repository.owners import plain_owner


class Route(Table):
    """One receiver, and what it gets. A filter that is empty lets everything through."""

    url: SecretStr
    repositories: tuple[str, ...] = ()  # patterns
    owners: tuple[str, ...] = ()
    kinds: tuple[NoticeKind, ...] = ()
    failure_text: StrictBool = False  # of private repositories too

    @field_validator("url", mode="before")
    @classmethod
    def _is_text(cls, url: Any) -> str:
        if not isinstance(url, str):  # the usual message would show it, secret and all
            raise ValueError("should be one address in double quotes")
        return url.strip()

    @field_validator("repositories")
    @classmethod
    def _have_owners(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        if odd := [one for one in patterns if one != "*" and one.count("/") != 1]:
            raise ValueError(f'should be written like "acme/shop" or "acme/*", not {odd[0]!r}')
        return patterns

    def takes(self, repository: str, notice: Notice) -> bool:
        names = (fnmatchcase(repository.lower(), one.lower()) for one in self.repositories)
        return (
            (not self.repositories or any(names))
            and (not self.kinds or notice.kind in self.kinds)
            and (not self.owners or any(map(self.concerns, notice.entries)))
        )

    def concerns(self, entry: Entry) -> bool:
        ours = set(map(plain_owner, self.owners))
        return not ours or not ours.isdisjoint(map(plain_owner, entry.owners))


def share_of(
    routes: Sequence[Route], repository: str, notice: Notice, *, public: bool
) -> Notice | None:
    """What a receiver with these routes gets of a notice, if anything."""
    taking = [route for route in routes if route.takes(repository, notice)]
    entries = [
        entry if public or any(one.failure_text for one in own) else replace(entry, failure="")
        for entry in notice.entries
        if (own := [route for route in taking if route.concerns(entry)])
    ]
    return replace(notice, entries=tuple(entries)) if taking else None
