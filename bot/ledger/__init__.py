"""The ledger: what GitHub would let expire."""

from dataclasses import asdict, fields
from datetime import UTC, datetime

import sqlalchemy as sa

from bot.ledger.book import Book
from bot.ledger.database import Store, connect, migrate, transaction, upsert
from bot.ledger.failures import sign_again
from bot.ledger.tables import marks, repositories
from bot.ledger.text import Words
from bot.ledger.tokens import Tokens
from handlers.github import Repository

_DESCRIPTION = repositories.c[tuple(field.name for field in fields(Repository))]


def _is_called(name: str) -> sa.ColumnElement[bool]:
    return sa.func.lower(repositories.c.name, type_=Words) == name.lower()


class Ledger:
    """Opening one migrates it."""

    def __init__(self, url: str) -> None:
        self._engine = connect(url)
        self.tokens = Tokens(self._engine)
        migrate(self._engine)
        sign_again(self._engine)

    def close(self) -> None:
        self._engine.dispose()

    def book(self, repository: int) -> Book:
        return Book(Store(self._engine, repository))

    def repository(self, id: int) -> Repository | None:
        return next(iter(self._installed(repositories.c.id == id)), None)

    def named(self, name: str) -> Repository | None:
        return next(iter(self._installed(_is_called(name))), None)

    def repositories(self) -> list[Repository]:
        return self._installed(sa.true())

    def remember(self, repository: Repository) -> None:
        """Any other of this name has lost it, and is set aside until it is read again."""
        former = _is_called(repository.name) & (repositories.c.id != repository.id)
        with transaction(self._engine) as connection:
            connection.execute(repositories.update().where(former).values(installed=False))
            upsert(connection, repositories, asdict(repository) | {"installed": True})

    def set_aside(self, id: int) -> None:
        with transaction(self._engine) as connection:
            update = repositories.update().where(repositories.c.id == id)
            connection.execute(update.values(installed=False))

    def deliveries_whole_until(self) -> datetime | None:
        """Every webhook that GitHub sent before this is known to be stored."""
        with self._engine.connect() as connection:
            at = connection.scalar(sa.select(marks.c.at).where(marks.c.name == "deliveries"))
        return datetime.fromtimestamp(at, UTC) if at else None

    def note_deliveries_whole_until(self, at: datetime) -> None:
        with transaction(self._engine) as connection:
            upsert(connection, marks, {"name": "deliveries", "at": int(at.timestamp())})

    def _installed(self, condition: sa.ColumnElement[bool]) -> list[Repository]:
        query = sa.select(*_DESCRIPTION).where(repositories.c.installed, condition)
        with self._engine.connect() as connection:
            return [Repository(**row._asdict()) for row in connection.execute(query)]
