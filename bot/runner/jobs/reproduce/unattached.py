"""Makes commits that no branch holds. They need no git identity, and run no hook."""

import os
import tempfile
from collections.abc import Mapping

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.repository import NO_HOOKS

_WHO = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Flakewarden"), ("EMAIL", "flakewarden@invalid"))
}


def store_blob(checkout: Checkout, content: bytes) -> str:
    return checkout.git_bytes("hash-object", "-w", "--stdin", given=content).decode().strip()


def commit_on(
    checkout: Checkout, parent: str, entries: Mapping[str, tuple[str, str | None]], message: str
) -> str:
    """The parent's child with this mode and blob at each path. With no blob, a path is deleted."""
    rows = (
        f"{mode} {blob}\t{path}\0" if blob else f"0 {'0' * len(parent)}\t{path}\0"
        for path, (mode, blob) in entries.items()
    )
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | _WHO | {"GIT_INDEX_FILE": f"{folder}/index"}

        def git(*arguments: str, given: str = "") -> str:
            done = checkout.git_bytes(*NO_HOOKS, *arguments, env=env, given=given.encode())
            return done.decode().strip()

        git("read-tree", parent)
        git("update-index", "--replace", "-z", "--index-info", given="".join(rows))
        return git("commit-tree", git("write-tree"), "-p", parent, given=message)
