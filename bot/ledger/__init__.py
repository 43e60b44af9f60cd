"""The ledger: what GitHub would let expire."""

from dataclasses import asdict, fields

import sqlalchemy as sa

from bot.ledger.book import Book
from bot.ledger.database import Store, connect, migrate, transaction
from bot.ledger.failures import sign_again
from bot.ledger.tables import repositories
from bot.ledger.tokens import Tokens
from handlers.github import Repository

_DESCRIPTION = repositories.c[tuple(field.name for field in fields(Repository))]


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
        return next(iter(self._installed(sa.func.lower(repositories.c.name) == name.lower())), None)

    def repositories(self) -> list[Repository]:
        return self._installed(sa.true())

    def remember(self, repository: Repository) -> None:
        row = asdict(repository) | {"installed": True}
        with transaction(self._engine) as connection:
            update = repositories.update().where(repositories.c.id == repository.id)
            if not connection.execute(update.values(row)).rowcount:
                connection.execute(repositories.insert().values(row))

    def set_aside(self, id: int) -> None:
        with transaction(self._engine) as connection:
            update = repositories.update().where(repositories.c.id == id)
            connection.execute(update.values(installed=False))

    def _installed(self, condition: sa.ColumnElement[bool]) -> list[Repository]:
        query = sa.select(*_DESCRIPTION).where(repositories.c.installed, condition)
        with self._engine.connect() as connection:
            return [Repository(**row._asdict()) for row in connection.execute(query)]
