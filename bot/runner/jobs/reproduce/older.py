"""Makes the commit that an older one would be with the fix's change in it."""

from collections.abc import Collection, Mapping

from flakewarden.bot.runner.checkout import SUBMODULE, Checkout
from flakewarden.bot.runner.jobs.reproduce.unattached import commit_on, store_blob
from flakewarden.checks.fixes.patching import Conflict, patched
from flakewarden.checks.repository.git import Change, submodule_id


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

    def merged(change: Change, mode: str, present: str | None) -> str | None:
        if change.before in (present, present and submodule_id(present)):
            return change.after and theirs[change.path][1]
        if mode == SUBMODULE:
            raise Conflict
        ids = change.before, change.after, present
        content = patched(*(checkout.blob(id) if id else None for id in ids))
        return None if content is None else store_blob(checkout, content)

    entries = {}
    for change in checkout.changes(parent, fix):
        path = places.get(change.path, change.path)
        mode, present = ours.get(path, ("", None))
        mode = theirs.get(change.path, (mode,))[0]
        try:
            entries[path] = mode, merged(change, mode, present)
        except Conflict:
            if change.path in causes:
                raise Conflict(change.path) from None
    return commit_on(checkout, older, entries, f"Apply {fix}\n")
