"""Reads an upload that came over the wire or in an artifact, and trusts nothing in it."""

import re
from collections.abc import Iterator
from itertools import chain

from flakewarden.checks.bodies.body import validator
from flakewarden.checks.errors import BadInput
from flakewarden.checks.properties.records import property_faults
from flakewarden.checks.runs.upload import (
    MAX_FAILURES,
    MAX_MESSAGE_CHARS,
    MAX_TESTS,
    MAX_TEXT_CHARS,
    Upload,
)

MAX_NAME_CHARS = 1_000  # of a suite, variant, branch, job or link

_read = validator(Upload)
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LARGEST = 2**31 - 1


def read_upload(data: bytes) -> Upload:
    """Parses and checks an upload, from the bytes of a Body that has been measured."""
    try:
        upload = _read(data)
    except BadInput as error:
        raise BadInput(f"the upload cannot be read: {error}") from None
    return checked(upload)


def checked(upload: Upload) -> Upload:
    if fault := next(chain(_faults(upload), property_faults(upload.properties)), None):
        raise BadInput(f"the upload is refused: {fault}")
    return upload


def _faults(upload: Upload) -> Iterator[str]:
    origin, ci = upload.origin, upload.ci
    ids = {"commit": upload.commit, "tree": upload.tree, "head": origin.head, "base": origin.base}
    for name, value in [*ids.items(), *(("blob", failure.blob) for failure in upload.failures)]:
        if value is not None and not _OBJECT_ID.fullmatch(value):
            yield f"its {name} is not a full git object id"
    if sum(map(len, (upload.passed, upload.skipped, upload.listed, upload.failures))) > MAX_TESTS:
        yield f"it has more than {MAX_TESTS:,} tests"
    if len(upload.failures) > MAX_FAILURES:
        yield f"it has more than {MAX_FAILURES:,} failures"
    names = [upload.suite, upload.variant, upload.shard, origin.branch, origin.target]
    names += [ci.run, ci.job, ci.workflow, ci.url, upload.instance]
    if any(len(name) > MAX_NAME_CHARS or "\0" in name for name in names if name):
        yield f"a name or link in it has a NUL, or more than {MAX_NAME_CHARS:,} characters"
    if not upload.suite:
        yield "it names no suite"
    numbers = [upload.seconds, ci.attempt, origin.pull or 0]
    numbers += [failure.line or 0 for failure in upload.failures]
    if upload.ran_at < 0 or not all(0 <= number <= _LARGEST for number in numbers):
        yield "a time, attempt, pull request or line number in it is out of range"
    for failure in upload.failures:
        if len(failure.message) > MAX_MESSAGE_CHARS or len(failure.text) > MAX_TEXT_CHARS:
            yield (
                f"a failure's message is over {MAX_MESSAGE_CHARS:,} characters, "
                f"or its text over {MAX_TEXT_CHARS:,}"
            )
