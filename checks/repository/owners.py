"""Who CODEOWNERS says should look after a file."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from codeowners import CodeOwners

from flakewarden.checks.repository.git import Git, read_file

# GitHub uses the first of these that exists, and ignores it past this size.
CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_MAX_BYTES = 3 * 2**20


def plain_owner(owner: str) -> str:
    """An owner's name as it is compared: people type it in any case, with or without `@`."""
    return owner.strip().removeprefix("@").casefold()


def read_codeowners(git: Git, commit: str) -> bytes | None:
    files = (read_file(git, commit, place) for place in CODEOWNERS_PATHS)
    return next((file for file in files if file is not None), None)


def owners_of(codeowners: bytes | None, path: str) -> tuple[str, ...]:
    """A path's owners in the order written. Each is `@user`, `@org/team` or an email address."""
    if not codeowners or len(codeowners) > _MAX_BYTES:
        return ()
    return tuple(owner for _, owner in _rules(codeowners)(path))


@lru_cache(maxsize=4)
def _rules(codeowners: bytes) -> Callable[[str], Sequence[tuple[str, str]]]:
    # The library reads mentions in a comment as owners, and brackets as a character range that
    # may not compile. GitHub has no ranges.
    text = re.sub(r"(?<=\s)#.*", "", codeowners.decode("utf-8-sig", errors="replace"))
    return lru_cache(20_000)(CodeOwners(re.sub(r"\\?([\[\]])", r"\\\1", text)).of)
