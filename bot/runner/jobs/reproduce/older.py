"""Makes the commit that an older one would be with the fix's change in it."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Mapping

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.checks.fixes.patching import Conflict, patched
from flakewarden.checks.repository.git import Change, submodule_id

_WHO = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Flakewarden"), ("EMAIL", "flakewarden@invalid"))
}
_SUBMODULE = "160000"


def with_change(
    checkout: Checkout,
    older: str,
    parent: str,
    fix: str,
    causes: Collection[str],
    places: Mapping[str, str],
) -> str:
    """The new commit, which no branch holds. `places` has the paths that differ in the older one.

    Raises Conflict for a cause. Any other file that conflicts, such as a changelog, stays as it is.
    """
    ours, theirs = _entries(checkout, older), _entries(checkout, fix)
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | _WHO | {"GIT_INDEX_FILE": f"{folder}/index"}

        def git(*arguments: str, given: bytes = b"") -> str:
            done = subprocess.run(
                ["git", *arguments], cwd=checkout.root, env=env, input=given, capture_output=True
            )
            if done.returncode:
                raise GitFailed(
                    f"git {arguments[0]} failed: {done.stderr.decode(errors='replace')}"
                )
            return done.stdout.decode().strip()

        def merged(change: Change, mode: str, present: str | None) -> str | None:
            if change.before in (present, present and submodule_id(present)):
                return change.after and theirs[change.path][1]
            if mode == _SUBMODULE:
                raise Conflict
            ids = change.before, change.after, present
            content = patched(*(checkout.blob(id) if id else None for id in ids))
            return None if content is None else git("hash-object", "-w", "--stdin", given=content)

        rows = []
        for change in checkout.changes(parent, fix):
            path = places.get(change.path, change.path)
            mode, present = ours.get(path, ("", None))
            mode = theirs.get(change.path, (mode,))[0]
            try:
                blob = merged(change, mode, present)
            except Conflict:
                if change.path in causes:
                    raise Conflict(change.path) from None
            else:
                rows.append(f"{mode} {blob}\t{path}\0" if blob else f"0 {'0' * len(fix)}\t{path}\0")
        git("read-tree", older)
        git("update-index", "--replace", "-z", "--index-info", given="".join(rows).encode())
        return git("commit-tree", git("write-tree"), "-p", older, "-m", f"Apply {fix}")


def _entries(checkout: Checkout, commit: str) -> dict[str, tuple[str, str]]:
    """Each path's mode and object."""
    rows = (row.split("\t", 1) for row in checkout.git("ls-tree", "-rz", commit).split("\0") if row)
    return {path: (entry.split()[0], entry.split()[2]) for entry, path in rows}
