"""Reads the uploads that a CI job could not send: from its artifact, or their copies in its log."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from flakewarden.checks.bodies.body import MAX_PACKED_BYTES, Body, Chunks, chunks_of, gunzip
from flakewarden.checks.bodies.size import measure
from flakewarden.checks.errors import BadInput
from flakewarden.checks.intake.log_lines import Copy
from flakewarden.checks.runs.upload import MAX_BYTES

ARTIFACT_PREFIX = "flakewarden-"

_MAX_UPLOADS = 500
_MAX_FILES = 10_000
_MAX_BYTES_TOGETHER = 2 * MAX_BYTES
_ENTRY = b"PK\x01\x02"  # starts each row of a zip archive's directory
_DAMAGED = (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def uploads_in(archive: bytes) -> list[Callable[[], Body]]:
    """For each upload, a call that checks it. Each may raise BadInput by itself."""
    files, members = _listed(archive)
    return _limited([partial(_unpack, files, member) for member in members])


def uploads_of(copies: Sequence[Copy]) -> list[Callable[[], Body]]:
    """The same for the copies in one log, under the limits of one artifact."""
    return _limited([partial(gunzip, [copy.packed]) for copy in copies])


def _limited(uploads: Sequence[Chunks]) -> list[Callable[[], Body]]:
    if len(uploads) > _MAX_UPLOADS:
        raise BadInput(f"it holds more than {_MAX_UPLOADS} uploads")
    unpacked = 0

    def counted(chunks: Iterable[bytes]) -> Iterator[bytes]:
        nonlocal unpacked
        for chunk in chunks:
            if (unpacked := unpacked + len(chunk)) > _MAX_BYTES_TOGETHER:
                most = _MAX_BYTES_TOGETHER >> 20
                raise BadInput(f"its uploads are over {most} MiB together, once decompressed")
            yield chunk

    def checked(chunks: Chunks) -> Body:
        return Body(chunks, measure(counted(chunks())))

    return [partial(checked, chunks) for chunks in uploads]


def _listed(archive: bytes) -> tuple[ZipFile, list[ZipInfo]]:
    if archive.count(_ENTRY) > _MAX_FILES:  # zipfile builds the whole directory at once
        raise BadInput(f"it holds more than {_MAX_FILES:,} files")
    try:
        files = ZipFile(BytesIO(archive))
    except _DAMAGED as error:
        raise BadInput(f"it is not a readable zip archive: {error}") from error
    members = [one for one in files.infolist() if one.filename.endswith(".json.gz")]
    if sum(member.file_size for member in members) > MAX_PACKED_BYTES:
        raise BadInput(f"it is over {MAX_PACKED_BYTES >> 20} MiB once unpacked")
    return files, members


def _unpack(files: ZipFile, member: ZipInfo) -> Iterator[bytes]:
    # zipfile unpacks the other methods without a bound.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadInput("an upload in it is neither stored nor deflated")
    try:
        with files.open(member) as stream:
            yield from gunzip(chunks_of(stream))
    except _DAMAGED as error:
        raise BadInput(f"it is not a readable zip archive: {error}") from error
