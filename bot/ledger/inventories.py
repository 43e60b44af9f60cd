"""Sets of identities, stored once however many runs share them."""

import json
import zlib
from collections.abc import Iterable
from hashlib import sha256
from threading import Lock

import sqlalchemy as sa
from cachetools import LRUCache, cached

from bot.ledger.database import Store
from bot.ledger.tables import inventories

_CACHED_IDENTITIES = 400_000


def save(store: Store, tests: Iterable[str]) -> str:
    listing = json.dumps(sorted(set(tests))).encode()
    digest = sha256(listing).hexdigest()[:32]
    if not store.read(sa.select(inventories.c.digest).where(_is(store, digest))):
        store.insert(inventories, [{"digest": digest, "tests": zlib.compress(listing)}])
    return digest


@cached(
    LRUCache(_CACHED_IDENTITIES, getsizeof=lambda tests: len(tests) + 1),
    key=lambda store, digest: digest,
    lock=Lock(),
)
def load(store: Store, digest: str) -> frozenset[str]:
    [row] = store.read(sa.select(inventories.c.tests).where(_is(store, digest)))
    return frozenset(json.loads(zlib.decompress(row.tests)))


def _is(store: Store, digest: str) -> sa.ColumnElement[bool]:
    return store.owns(inventories) & (inventories.c.digest == digest)
