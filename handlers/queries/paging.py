"""Searching a list, and cutting it into pages."""

from collections.abc import Sequence
from math import ceil
from typing import TypeVar

_Row = TypeVar("_Row")

PAGE_ROWS = 50


def fits(query: str, name: str) -> bool:
    """Whether each word of the query is a part of the name, in any letter case."""
    name = name.casefold()
    return all(word in name for word in query.casefold().split())


def paged(rows: Sequence[_Row], page: int) -> tuple[Sequence[_Row], dict[str, int]]:
    """One page's rows, and where that page stands. A list may have shrunk under a link."""
    pages = max(ceil(len(rows) / PAGE_ROWS), 1)
    page = min(max(page, 1), pages)
    where = {"count": len(rows), "page": page, "pages": pages}
    return rows[(page - 1) * PAGE_ROWS : page * PAGE_ROWS], where
