"""The ledger: the database of runs, failures and state. It keeps what GitHub would let expire."""

import secrets
from collections.abc import Collection
from dataclasses import asdict, fields

import sqlalchemy as sa

from flakewarden.bot.ledger import tables
from flakewarden.bot.ledger.database import connect, migrate, transaction, upsert
from flakewarden.bot.ledger.failures import sign_again
from flakewarden.bot.ledger.memory import Memory
from flakewarden.bot.ledger.moments import Moments
from flakewarden.bot.ledger.records import json_of
from flakewarden.bot.ledger.repo_ledger import RepoLedger
from flakewarden.bot.ledger.setbacks import AllSetbacks
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.suspects import listed
from flakewarden.bot.ledger.tables import former_names, issuer_keys, repositories
from flakewarden.bot.ledger.tallies import take_missing_tolls
from flakewarden.bot.ledger.text import AnyText
from flakewarden.bot.ledger.tokens import Tokens
from flakewarden.checks.notices.model import Notice
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.ports.ledger import Listed
from flakewarden.handlers.ports.records import RECORD_KINDS

_DESCRIPTION = repositories.c[tuple(field.name for field in fields(Repository))]
_INSTALLED = sa.select(*_DESCRIPTION, repositories.c.revision).where(repositories.c.installed)
_BY_ID = _INSTALLED.where(repositories.c.id == sa.bindparam("id"))


def _is_called(name: str) -> sa.ColumnElement[bool]:
    return sa.func.lower(repositories.c.name, type_=AnyText) == name.lower()


class Ledger:
    """The ledger of all repositories. Opening it migrates it."""

    def __init__(self, url: str) -> None:
        self.engine = connect(url)
        self._memories: dict[int, Memory] = {}
        self.tokens = Tokens(self.engine)
        self.moments = Moments(self.engine)
        self.setbacks = AllSetbacks(self.engine)
        migrate(self.engine)
        sign_again(self.engine)
        take_missing_tolls(self.engine)

    def close(self) -> None:
        self.engine.dispose()

    def of(self, repository: int) -> RepoLedger:
        return RepoLedger(Store(self.engine, repository, self._memory_of(repository)))

    def repository(self, id: int) -> Repository | None:
        return next(iter(self._found(_BY_ID, id=id)), None)

    def named(self, name: str) -> Repository | None:
        return next(iter(self._found(_INSTALLED.where(_is_called(name)))), None)

    def once_named(self, name: str) -> Repository | None:
        """The repository that last gave up this name."""
        former = sa.select(former_names.c.repository).where(former_names.c.name == name.lower())
        return next(iter(self._found(_INSTALLED.where(repositories.c.id.in_(former)))), None)

    def repositories(self) -> list[Repository]:
        return self._found(_INSTALLED)

    def suspects_of(self, repositories: Collection[int]) -> list[Listed]:
        return listed(self.engine, repositories)

    def notices(self) -> list[tuple[Repository, Notice]]:
        """The notices of every repository that the App is installed on."""
        records, ours = tables.records, sa.select(repositories.c.id).where(repositories.c.installed)
        query = sa.select(*_DESCRIPTION, records.c.value).join_from(records, repositories)
        query = query.where(records.c.repository.in_(ours.correlate(None)))
        with self.engine.connect() as connection:
            rows = connection.execute(query.where(records.c.shelf == RECORD_KINDS[Notice].name))
            return [
                (Repository(*described), json_of(Notice).validate_json(value))
                for *described, value in rows
            ]

    def names(self, only: str | None = None) -> dict[int, str]:
        """The repositories' names by id, including those that the App has left."""
        which = sa.true() if only is None else _is_called(only)
        query = sa.select(*repositories.c["id", "name"]).where(which)
        with self.engine.connect() as connection:
            return {row.id: row.name for row in connection.execute(query)}

    def remember(self, repository: Repository) -> None:
        """Stores a repository as installed.

        Any other of this name has lost it, and is set aside until it is read again.
        """
        former = _is_called(repository.name) & (repositories.c.id != repository.id)
        before = sa.select(repositories.c.name).where(repositories.c.id == repository.id)
        with transaction(self.engine) as connection:
            if (old := connection.scalar(before)) and old != repository.name:
                upsert(connection, former_names, {"name": old.lower(), "repository": repository.id})
            connection.execute(repositories.update().where(former).values(installed=False))
            upsert(connection, repositories, asdict(repository) | {"installed": True})

    def set_aside(self, id: int) -> None:
        with transaction(self.engine) as connection:
            update = repositories.update().where(repositories.c.id == id)
            connection.execute(update.values(installed=False))

    def prove_writable(self) -> None:
        """Makes a trial write, which raises if it cannot reach the disk."""
        with transaction(self.engine) as connection:  # a new value, or SQLite would write nothing
            upsert(connection, tables.marks, {"name": "probe", "at": secrets.randbits(31)})

    def issuer_keys(self, issuer: str) -> str | None:
        """The key set that was last kept for this OIDC issuer."""
        query = sa.select(issuer_keys.c.key_set).where(issuer_keys.c.issuer == issuer)
        with self.engine.connect() as connection:
            kept: str | None = connection.scalar(query)
        return kept

    def keep_issuer_keys(self, issuer: str, key_set: str) -> None:
        with transaction(self.engine) as connection:
            upsert(connection, issuer_keys, {"issuer": issuer, "key_set": key_set})

    def _found(self, query: sa.Executable, **values: object) -> list[Repository]:
        """Every event and request begins here, and so learns of other processes' writes."""
        with self.engine.connect() as connection:
            rows = connection.execute(query, values).all()
        for row in rows:
            self._memory_of(row.id).saw(row.revision)
        return [Repository(*described) for *described, _ in rows]

    def _memory_of(self, repository: int) -> Memory:
        return self._memories.get(repository) or self._memories.setdefault(repository, Memory())
