"""Many objects in one request, by git's own protocol (version 2), which no rate limit counts."""

import io
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from typing import TypeVar

from dulwich import errors
from dulwich.object_format import SHA1
from dulwich.objects import Commit, ShaFile
from dulwich.pack import PackData, PackInflater
from dulwich.protocol import Protocol, pkt_line

from flakewarden.bot.github.source import Source
from flakewarden.bot.github.transport import ReplyTooLarge
from flakewarden.handlers.ports.github import Refused, Unavailable

T = TypeVar("T", bound=ShaFile)

FEW = 20  # objects of one walk that are read by REST, a call each
SOME = 200  # and so many, where git's host does not answer
BATCH = 512
MAX_PACK_BYTES = 16 * 2**20

_PATH = "/{owner}/{repo}.git/git-upload-pack"
_DELIMITER = b"0001"
_DATA, _ERROR = b"\x01", b"\x03"  # the side bands
_DAMAGED = (
    errors.ApplyDeltaError,
    errors.ChecksumMismatch,
    errors.FileFormatException,
    errors.GitProtocolError,
    AssertionError,
    ValueError,
    zlib.error,
)


class Packs:
    """Fetches one repository's objects.

    Whatever goes wrong is Unavailable, so that no caller takes it for something missing. Only a
    pack over MAX_PACK_BYTES is ReplyTooLarge.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._failure: tuple[str, float] | None = None

    def objects(self, kind: type[T], ids: Collection[str]) -> Iterator[T]:
        """Each of these trees or blobs, in any order, and nothing that it refers to."""
        missing = dict.fromkeys(ids)
        while asked := len(missing):
            # git may filter out a tree that is also inside another of the same request.
            for found in self._fetch(kind, [f"want {one}" for one in missing]):
                if (name := found.id.decode()) in missing:
                    del missing[name]
                    yield found
            if len(missing) == asked:
                raise Unavailable(f"git's host did not send {next(iter(missing))}")

    def commits(self, base: str, heads: Collection[str]) -> dict[str, Commit]:
        """The commits that any head has and base lacks, by id."""
        # git ignores a `have` that it does not know, and refuses such a `want`.
        wants = [f"want {one}" for one in dict.fromkeys([base, *heads])]
        try:
            return {it.id.decode(): it for it in self._fetch(Commit, [*wants, f"have {base}"])}
        except ReplyTooLarge:
            raise Refused(f"there are too many commits since {base} to list", 413) from None

    def _fetch(self, kind: type[T], arguments: Sequence[str]) -> Iterator[T]:
        lines = [*arguments, "filter tree:0", "ofs-delta", "no-progress", "done"]
        packets = (pkt_line(f"{line}\n".encode()) for line in lines)
        request = b"".join([pkt_line(b"command=fetch\n"), _DELIMITER, *packets, pkt_line(None)])
        try:
            with closing(PackData.from_file(_pack_in(self._ask(request)), SHA1)) as data:
                data.check()
                yield from (it for it in PackInflater.for_pack_data(data) if isinstance(it, kind))
        except _DAMAGED as error:
            raise Unavailable(f"git's host sent no whole pack: {error}") from error

    def _ask(self, request: bytes) -> bytes:
        if self._failure is None:  # or the rest of this event would wait for it again and again
            try:
                return self._source.api.fetch(_PATH, self._source.where(), request, MAX_PACK_BYTES)
            except (Unavailable, Refused) as error:
                pause = error.retry_after if isinstance(error, Unavailable) else 0
                self._failure = f"cannot fetch by git: {error}", pause
        raise Unavailable(*self._failure)


def _pack_in(reply: bytes) -> io.BytesIO:
    packets = iter(Protocol(io.BytesIO(reply).read, lambda _: None).read_pkt_seq())
    if (section := next(packets, b"")).strip() != b"packfile":
        raise errors.GitProtocolError(section[:200].decode(errors="replace").strip())
    pack = io.BytesIO()
    for packet in packets:
        if packet.startswith(_ERROR):
            raise errors.GitProtocolError(packet[1:200].decode(errors="replace").strip())
        if packet.startswith(_DATA):
            pack.write(packet[1:])
    pack.seek(0)
    return pack
