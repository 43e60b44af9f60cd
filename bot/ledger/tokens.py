"""Tokens for CI systems that have no OIDC. Only their digests are stored."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

import sqlalchemy as sa

from flakewarden.bot.ledger.database import transaction
from flakewarden.bot.ledger.tables import tokens

PREFIX = "fwt_"
_ID_CHARS = 8


@dataclass(frozen=True)
class Token:
    """What may be shown of a token. Its id is the start of its digest."""

    id: str
    label: str
    created_at: datetime


class Tokens:
    """The tokens of every repository."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def create(self, repository: int, label: str, now: datetime) -> tuple[Token, str]:
        """Makes a token, and returns it with its secret, which cannot be read again."""
        secret = PREFIX + secrets.token_hex(24)
        row = {"repository": repository, "label": label, "created_at": int(now.timestamp())}
        with transaction(self._engine) as connection:
            connection.execute(tokens.insert().values(digest=_digest(secret), **row))
        return Token(_digest(secret)[:_ID_CHARS], label, now), secret

    def repository_of(self, secret: str) -> int | None:
        with self._engine.connect() as connection:
            query = sa.select(tokens.c.repository).where(tokens.c.digest == _digest(secret))
            found: int | None = connection.scalar(query)
        return found

    def of(self, repository: int) -> list[Token]:
        query = sa.select(tokens).where(tokens.c.repository == repository)
        with self._engine.connect() as connection:
            return [
                Token(
                    row.digest[:_ID_CHARS], row.label, datetime.fromtimestamp(row.created_at, UTC)
                )
                for row in connection.execute(query.order_by(tokens.c.created_at))
            ]

    def revoke(self, repository: int, id: str) -> bool:
        which = sa.func.substr(tokens.c.digest, 1, _ID_CHARS) == id
        with transaction(self._engine) as connection:
            statement = tokens.delete().where(tokens.c.repository == repository, which)
            return connection.execute(statement).rowcount > 0


def _digest(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
