"""Attempts, records and evidence as files: canonical JSON, each named by its SHA-256."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NoReturn, TypeVar

import rfc8785
from pydantic import TypeAdapter

from flakewarden.checks.attempts.bar import MAX_RUNS
from flakewarden.checks.attempts.model import (
    Acceptance,
    Attempt,
    Bundle,
    Evidence,
    RefusedFile,
    VerifiedAttempt,
    count_runs,
)
from flakewarden.checks.bodies.body import validator
from flakewarden.checks.bodies.size import Size, measure
from flakewarden.checks.errors import BadInput

_Stored = TypeVar("_Stored", Attempt, Acceptance, Evidence)
_FOLDERS = {Attempt: "", Acceptance: "records/", Evidence: "evidence/"}
_SCHEMAS = {Attempt: (1, 2), Acceptance: (1,), Evidence: (1,)}
_MODELS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in _FOLDERS}
_READERS: dict[type, Callable[[bytes], Any]] = {k: validator(k) for k in _FOLDERS}
# Room for an attempt with the most runs on both sides.
_LIMIT = Size(bytes=32 * 2**20, values=13 * MAX_RUNS, containers=2 * MAX_RUNS + 10_000)


class _Unsound(Exception):
    pass


def path_of(kind: type[_Stored], digest: str) -> str:
    return f"{_FOLDERS[kind]}{digest}.json"


def encode(value: _Stored) -> tuple[str, bytes]:
    """A file's digest and bytes. They hold no line break, so git's line endings leave them be."""
    content = rfc8785.dumps(_MODELS[type(value)].dump_python(value, mode="json"))
    return sha256(content).hexdigest(), content


def read_bundle(files: Mapping[str, bytes]) -> Bundle:
    """Reads and verifies the files of an attempts folder. A bad file is refused alone.

    Paths are relative to that folder.
    """
    stored = {path: files[path] for path in sorted(files) if path.lower().endswith(".json")}
    attempts: dict[str, Attempt] = {}
    refusals = []
    for path, content in stored.items():
        if not path.startswith((_FOLDERS[Acceptance], _FOLDERS[Evidence])):
            try:
                attempts[path] = _decode_attempt(path, content)
            except _Unsound as error:
                refusals.append(_refuse_attempt(path, str(error), content))

    ids = Counter(attempt.id for attempt in attempts.values())
    kept = []
    for path, attempt in attempts.items():
        if ids[attempt.id] > 1:
            cause = "another attempt has the same id, and nothing tells which is the original"
            refusals.append(_refuse_attempt(path, cause, stored[path]))
        else:
            kept.append(_gather(path.removesuffix(".json"), attempt, stored))

    named = {path_of(Acceptance, digest) for one in kept for digest in one.attempt.records}
    refusals += [
        RefusedFile(path=path, cause="no sound attempt names this record", is_attempt=False)
        for path in stored
        if path.startswith(_FOLDERS[Acceptance]) and path not in named
    ]
    kept.sort(key=lambda one: (one.attempt.made_at, one.attempt.look))
    named = {path_of(Evidence, name) for one in kept for name in evidence_of(one.attempt)}
    stray = sum(path.startswith(_FOLDERS[Evidence]) and path not in named for path in stored)
    return Bundle(tuple(kept), tuple(refusals), stray)


def _no_floats(number: str) -> NoReturn:
    raise ValueError(f"it holds the float {number}")


def _decode(kind: type[_Stored], path: str, content: bytes) -> _Stored:
    try:
        measure([content], _LIMIT)
        value = json.loads(content, parse_float=_no_floats, parse_constant=_no_floats)
        canonical = rfc8785.dumps(value)
    except (BadInput, ValueError, RecursionError) as error:
        raise _Unsound(f"it is unreadable: {error}") from error
    if content != canonical:
        raise _Unsound("it is not canonical JSON: it was edited, or a formatter rewrote it")
    if path != path_of(kind, sha256(content).hexdigest()):
        raise _Unsound("its name is not the SHA-256 of its bytes: it was edited or renamed")
    if not isinstance(value, dict) or value.get("schema") not in _SCHEMAS[kind]:
        raise _Unsound("its schema is none that this version reads")
    try:
        stored: _Stored = _READERS[kind](content)
    except BadInput as error:
        raise _Unsound(str(error)) from error
    return stored


def _decode_attempt(path: str, content: bytes) -> Attempt:
    attempt = _decode(Attempt, path, content)
    if attempt.counts != count_runs(attempt.runs):
        raise _Unsound("its counts are not those of its runs")
    pairs = (attempt.runs, *(one.runs for one in attempt.rerecordings))
    if any(count.runs > attempt.planned for runs in pairs for count in count_runs(runs).values()):
        raise _Unsound("it has more runs than it planned")
    return attempt


def _refuse_attempt(path: str, cause: str, content: bytes) -> RefusedFile:
    """Refuses an attempt's file, with its test and time if they can still be made out.

    Whose look it was can often be told even from a file that is cut short or reformatted.
    """

    def text(key: str) -> str | None:
        found = re.search(rb'"%s"\s*:\s*("(?:[^"\\]|\\.)*")' % key.encode(), content)
        try:
            return str(json.loads(found[1])) if found else None
        except ValueError:
            return None

    try:
        made_at = datetime.fromisoformat(text("made_at") or "").astimezone(UTC)
    except (ValueError, OverflowError):
        made_at = None
    return RefusedFile(path=path, cause=cause, is_attempt=True, test=text("test"), made_at=made_at)


def _gather(digest: str, attempt: Attempt, files: Mapping[str, bytes]) -> VerifiedAttempt:
    problems = []

    def load(kind: type[_Stored], digest: str) -> _Stored | None:
        path = path_of(kind, digest)
        try:
            if path not in files:
                raise _Unsound("it is missing")
            return _decode(kind, path, files[path])
        except _Unsound as error:
            problems.append(f"{path}: {error}")
            return None

    evidence = {name: found for name in evidence_of(attempt) if (found := load(Evidence, name))}
    recorded = False
    for name in attempt.records:
        if (record := load(Acceptance, name)) and _is_about(record, attempt):
            recorded = True
        elif record:
            problems.append(f"{path_of(Acceptance, name)}: it is the record of another attempt")
    return VerifiedAttempt(
        digest=digest,
        attempt=attempt,
        evidence=evidence,
        recorded=recorded,
        problems=tuple(problems),
    )


def evidence_of(attempt: Attempt) -> list[str]:
    """The digests of the evidence that the attempt names."""
    others = (attempt.log, *(attempt.teeth.probes if attempt.teeth else ()))
    return sorted({run.evidence for run in attempt.all_runs} | {*filter(None, others)})


def _is_about(record: Acceptance, attempt: Attempt) -> bool:
    shared = ("test", "parent", "fix", "causes", "look", "counts")
    return record.attempt == attempt.id and all(
        getattr(record, name) == getattr(attempt, name) for name in shared
    )
