"""Reads an upload that came over the wire or in an artifact, and trusts nothing in it."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import chain
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import TypeAdapter, ValidationError

from checks.errors import BadInput
from checks.properties.records import property_faults
from checks.upload import MAX_BYTES, MAX_MESSAGE_CHARS, MAX_TESTS, MAX_TEXT_CHARS, Upload

MAX_PACKED_BYTES = 64 * 2**20  # of a request's body, or of an artifact
MAX_UPLOADS_AN_ARTIFACT = 500
MAX_NAME_CHARS = 1_000  # of a suite, variant, branch, job or link

_MODEL = TypeAdapter(Upload)
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LARGEST = 2**31 - 1


def read_upload(data: bytes) -> Upload:
    try:
        upload = _MODEL.validate_json(data, strict=True)
    except ValidationError as error:
        raise BadInput(f"the upload cannot be read: {first_fault(error)}") from error
    if fault := next(chain(_faults(upload), property_faults(upload.properties)), None):
        raise BadInput(f"the upload is refused: {fault}")
    return upload


def first_fault(error: ValidationError) -> str:
    first = error.errors(include_input=False)[0]
    return ": ".join(filter(None, [".".join(map(str, first["loc"]))[:200], first["msg"]]))


def gunzip(data: bytes) -> bytes:
    stream = zlib.decompressobj(wbits=31)
    try:
        plain = stream.decompress(data, MAX_BYTES + 1)
    except zlib.error as error:
        raise BadInput(f"the body is not gzip: {error}") from error
    if len(plain) > MAX_BYTES:
        raise BadInput(f"the body is over {MAX_BYTES >> 20} MiB once decompressed")
    if not stream.eof:
        raise BadInput("the body's gzip stream is cut short")
    return plain


def packed_uploads(archive: bytes) -> Iterator[bytes]:
    """The files that `run` left in an artifact, each still gzipped."""
    try:
        with ZipFile(BytesIO(archive)) as files:
            members = [one for one in files.infolist() if one.filename.endswith(".json.gz")]
            if len(members) > MAX_UPLOADS_AN_ARTIFACT:
                raise BadInput(f"it holds more than {MAX_UPLOADS_AN_ARTIFACT} uploads")
            if sum(member.file_size for member in members) > MAX_PACKED_BYTES:
                raise BadInput(f"it is over {MAX_PACKED_BYTES >> 20} MiB once unpacked")
            for member in members:
                # zipfile unpacks the other methods without a bound.
                if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                    raise BadInput("an upload in it is neither stored nor deflated")
                with files.open(member) as stream:
                    yield stream.read(member.file_size)  # no more, as that size may be false
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BadInput(f"it is not a readable zip archive: {error}") from error


def _faults(upload: Upload) -> Iterator[str]:
    origin, ci = upload.origin, upload.ci
    ids = {"commit": upload.commit, "tree": upload.tree, "head": origin.head, "base": origin.base}
    for name, value in [*ids.items(), *(("blob", failure.blob) for failure in upload.failures)]:
        if value is not None and not _OBJECT_ID.fullmatch(value):
            yield f"its {name} is not a full git object id"
    if len(upload.passed) + len(upload.skipped) + len(upload.failures) > MAX_TESTS:
        yield f"it has more than {MAX_TESTS:,} tests"
    names = [upload.suite, upload.variant, upload.shard, origin.branch, origin.target]
    names += [ci.run, ci.job, ci.workflow, ci.url]
    if any(len(name) > MAX_NAME_CHARS or "\0" in name for name in names if name):
        yield f"a name or link in it has a NUL, or more than {MAX_NAME_CHARS:,} characters"
    if not upload.suite:
        yield "it names no suite"
    numbers = [ci.attempt, origin.pull or 0, *(failure.line or 0 for failure in upload.failures)]
    if upload.ran_at < 0 or not all(0 <= number <= _LARGEST for number in numbers):
        yield "a time, attempt, pull request or line number in it is out of range"
    for failure in upload.failures:
        if len(failure.message) > MAX_MESSAGE_CHARS or len(failure.text) > MAX_TEXT_CHARS:
            yield (
                f"a failure's message is over {MAX_MESSAGE_CHARS:,} characters, "
                f"or its text over {MAX_TEXT_CHARS:,}"
            )
