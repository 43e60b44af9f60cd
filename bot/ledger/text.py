"""Column types under which any text is stored alike on both databases."""

import re
from hashlib import sha256

import sqlalchemy as sa

_ESCAPE = "\ufdd0"  # a noncharacter, which Unicode sets aside for a program's own use
_ESCAPED = re.compile(f"{_ESCAPE}([01])")
_KEY_CHARS = 200  # at four bytes each, three fit in the 2,704 of a PostgreSQL index row


class AnyText(sa.TypeDecorator[str]):
    """Text that may hold a NUL, which PostgreSQL's may not."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and _escaped(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if not value or _ESCAPE not in value:
            return value
        return _ESCAPED.sub(lambda found: f"\0{_ESCAPE}"[int(found[1])], value)


class Key(sa.TypeDecorator[str]):
    """Text to find a row by. A long one is kept as its start and a digest: never read it back."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if value is None or len(value := _escaped(value)) < _KEY_CHARS:
            return value
        return value[: _KEY_CHARS - 64] + sha256(value.encode()).hexdigest()


def _escaped(value: str) -> str:
    return value.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")
