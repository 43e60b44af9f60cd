"""Makes the commit that an older one would be with the fix's change in it."""

import os
import tempfile
from collections.abc import Collection, Mapping

from flakewarden.bot.runner.checkout import SUBMODULE, Checkout
from flakewarden.checks.fixes.patching import Conflict, patched
from flakewarden.checks.repository.git import Change, submodule_id

_WHO = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Flakewarden"), ("EMAIL", "flakewarden@invalid"))
}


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
    ours, theirs = checkout.entries(older, "-r"), checkout.entries(fix, "-r")
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | _WHO | {"GIT_INDEX_FILE": f"{folder}/index"}

        def git(*arguments: str, given: bytes = b"") -> str:
            return checkout.git_bytes(*arguments, env=env, given=given).decode().strip()

        def merged(change: Change, mode: str, present: str | None) -> str | None:
            if change.before in (present, present and submodule_id(present)):
                return change.after and theirs[change.path][1]
            if mode == SUBMODULE:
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
