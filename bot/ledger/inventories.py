"""Sets of identities, stored once however many runs share them."""

import json
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from hashlib import sha256
from itertools import groupby
from threading import Lock

import sqlalchemy as sa
from cachetools import LRUCache, cached

from flakewarden.bot.ledger.database import batches
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import inventories
from flakewarden.checks.identity.inventory import Inventory

_CACHED_IDENTITIES = 400_000


def save(store: Store, tests: Iterable[str]) -> str:
    """Stores a set of tests unless it is there already, and returns its digest."""
    ordered, hashed = [test for test, _ in groupby(sorted(tests))], sha256()
    for piece in _listing(ordered):
        hashed.update(piece)
    digest = hashed.hexdigest()[:32]
    read = partial(store.read, sa.select(inventories.c.digest).where(_is(store, digest)))
    if not store.recall([inventories.name], ("inventory", digest), read):
        packer = zlib.compressobj()
        packed = b"".join([*map(packer.compress, _listing(ordered)), packer.flush()])
        store.insert(inventories, [{"digest": digest, "tests": packed}])
    return digest


def _listing(tests: list[str]) -> Iterator[bytes]:
    """What `json.dumps` writes, in pieces: whole, it would take as much memory as the upload."""
    yield b"["
    for number, batch in enumerate(batches(tests)):
        yield (", " * bool(number) + json.dumps(batch)[1:-1]).encode()
    yield b"]"


@cached(
    LRUCache(_CACHED_IDENTITIES, getsizeof=lambda tests: len(tests) + 1),
    key=lambda store, digest: digest,
    lock=Lock(),
)
def load(store: Store, digest: str) -> Inventory:
    [row] = store.read(sa.select(inventories.c.tests).where(_is(store, digest)))
    return Inventory(json.loads(zlib.decompress(row.tests)))


def _is(store: Store, digest: str) -> sa.ColumnElement[bool]:
    return store.owns(inventories) & (inventories.c.digest == digest)
