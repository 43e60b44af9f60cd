"""The corpus digest. Git's blob ids stand for the contents, so checking it reads no corpus file."""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.git import Git, read_file

SEAL_PATH = "ci/corpus_seal.json"


class _Seal(BaseModel):
    version: Literal[1] = Field(alias="schema")
    digest: str
    files: dict[str, str]  # so that a mismatch can name them


def corpus_digest(files: Mapping[str, str]) -> str:
    """The digest of a corpus. `files` gives the blob id of each path."""
    listing = "".join(f"{blob} {path}\0" for path, blob in sorted(files.items()))
    return sha256(listing.encode()).hexdigest()


def write_seal(files: Mapping[str, str]) -> bytes:
    seal = {"schema": 1, "digest": corpus_digest(files), "files": dict(sorted(files.items()))}
    return f"{json.dumps(seal, indent=2, ensure_ascii=False)}\n".encode()


def compare_seal(data: bytes | None, files: Mapping[str, str]) -> tuple[Reason, ...]:
    """How the corpus differs from its seal. A project with no corpus yet needs no seal."""
    if data is None:
        return (because("seal-missing", path=SEAL_PATH),) if files else ()
    try:
        seal = _Seal.model_validate_json(data.decode("utf-8-sig"))
    except (ValidationError, UnicodeDecodeError):
        seal = None
    if seal is None or seal.digest != corpus_digest(seal.files):
        return (because("seal-unreadable", path=SEAL_PATH),)
    if seal.digest == corpus_digest(files):
        return ()
    kept = files.keys() & seal.files.keys()
    mismatch = because(
        "seal-mismatch",
        path=SEAL_PATH,
        changed=tuple(sorted(path for path in kept if files[path] != seal.files[path])),
        added=tuple(sorted(files.keys() - kept)),
        removed=tuple(sorted(seal.files.keys() - kept)),
    )
    return (mismatch,)


def seal_problems(git: Git, commit: str, table: Properties) -> tuple[Reason, ...]:
    return compare_seal(read_file(git, commit, SEAL_PATH), git.files(commit, table.corpus))
