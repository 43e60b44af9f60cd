"""Files' contents: a call for each, or read ahead by git where many are expected."""

import base64
import zlib
from collections.abc import Iterable
from itertools import islice

from dulwich.objects import Blob

from flakewarden.bot.github.cache import Cache
from flakewarden.bot.github.packs import BATCH, FEW, SOME, Packs
from flakewarden.bot.github.source import Source
from flakewarden.bot.github.transport import ReplyTooLarge
from flakewarden.checks.repository.git import submodule_content
from flakewarden.handlers.ports.github import Unavailable

_AHEAD_BYTES = 16 * 2**20  # compressed
_SHARED_BYTES = 4 * 2**20  # of the cache, in which a large change must not push out all else


class Blobs:
    """One event's reader. What it has read ahead is its own, and goes with it."""

    def __init__(self, source: Source, packs: Packs) -> None:
        self._source = source
        self._packs = packs
        self._expected: list[str] = []
        self._places: dict[str, int] = {}
        self._ahead = Cache(_AHEAD_BYTES)
        self._batch = BATCH
        self._shared = 0

    def expect(self, blob_ids: Iterable[str | None]) -> None:
        real = (blob for blob in blob_ids if blob and not submodule_content(blob))
        unread = [blob for blob in dict.fromkeys(real) if self._cached(blob) is None]
        if len(unread) > FEW:
            self._places |= {blob: at for at, blob in enumerate(unread, len(self._expected))}
            self._expected += unread

    def read(self, blob: str) -> bytes:
        if (data := submodule_content(blob) or self._cached(blob)) is not None:
            return data
        if blob in self._places and (data := self._in_bulk(blob)) is not None:
            self._shared += len(data)
            if self._shared > _SHARED_BYTES:
                return data
        else:
            data = base64.b64decode(self._source.get("/git/blobs/{id}", id=blob)["content"])
        self._source.cache.put(self._source.key("blob", blob), data, len(data))
        return data

    def _cached(self, blob: str) -> bytes | None:
        data: bytes | None = self._source.cache.get(self._source.key("blob", blob))
        return data

    def _in_bulk(self, blob: str) -> bytes | None:
        """None leaves it to REST: it is too large for a pack, or git fails and REST can do all."""
        if (kept := self._ahead.get(blob)) is not None:
            return zlib.decompress(kept)
        while True:
            later = islice(self._expected, self._places[blob] + 1, None)
            unread = (it for it in later if not self._ahead.get(it) and self._cached(it) is None)
            batch = [blob, *islice(unread, self._batch - 1)]
            try:
                return self._read_ahead(batch)
            except ReplyTooLarge:
                if len(batch) == 1:
                    return None
                self._batch = max(len(batch) // 8, 1)
            except Unavailable:
                if len(self._places) > SOME:
                    raise
                return None

    def _read_ahead(self, batch: list[str]) -> bytes:
        """Returns the first, and keeps the others. The next batch is sized to fit."""
        first, room, fitted = b"", _AHEAD_BYTES // 2, 1
        for found in self._packs.objects(Blob, batch):
            if (blob := found.id.decode()) == batch[0]:
                first = found.data
            elif len(small := zlib.compress(found.data, 1)) <= min(room, _AHEAD_BYTES // 4):
                self._ahead.put(blob, small, len(small))
                room, fitted = room - len(small), fitted + 1
        self._batch = min(2 * self._batch, BATCH) if fitted == len(batch) else fitted
        return first
