"""Puts a proven patch and its attempts into the checkout: all of it, or nothing."""

import os
from collections.abc import Sequence

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.fix.proposal import diff_of
from flakewarden.bot.runner.jobs.reproduce.folder import files_in, held_folder, write_files
from flakewarden.checks.attempts import ATTEMPTS_PATH, Attempt, Evidence, read_bundle
from flakewarden.checks.attempts.files import evidence_of, path_of
from flakewarden.checks.attempts.looks import share_looks
from flakewarden.checks.attempts.model import Acceptance
from flakewarden.checks.repository.git import Change


class NotApplied(Exception):
    """The checkout is as it was. `paths` are in the way."""

    def __init__(self, message: str, paths: list[str], *, on_head: bool = False) -> None:
        super().__init__(message)
        self.paths, self.on_head = paths, on_head


def apply(checkout: Checkout, attempt: Attempt) -> None:
    """Applies the attempt's fix, if its files are as they were on the parent. Raises NotApplied.

    Merged with other edits, they would not be the bytes that were proven.
    """
    changes = checkout.changes(attempt.parent, attempt.fix)
    if any(_present(checkout, one.path) != one.after for one in changes):  # else it is applied
        _patch(checkout, attempt, changes)
    _copy_attempts(checkout, attempt)


def _patch(checkout: Checkout, attempt: Attempt, changes: Sequence[Change]) -> None:
    head, paths = checkout.require("HEAD"), [change.path for change in changes]
    if moved := [one.path for one in changes if checkout.blob_id(head, one.path) != one.before]:
        raise NotApplied("HEAD has other bytes than were tried in", moved, on_head=True)
    edited = {*_differing(checkout, paths, head), *_differing(checkout, paths, "--cached", head)}
    edited |= {
        one.path for one in changes if not one.before and os.path.lexists(checkout.root / one.path)
    }
    if edited:
        raise NotApplied("There are uncommitted edits in", sorted(edited))
    # git writes line ends as the checkout wants them. In its own session, Ctrl-C misses it.
    done = checkout.run_git(
        "apply",
        "--whitespace=nowarn",
        input=diff_of(checkout, attempt.parent, attempt.fix),
        capture_output=True,
        start_new_session=True,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise NotApplied(f"git said {said!r} of", paths)


def _present(checkout: Checkout, path: str) -> str | None:
    """The blob that the working file would be committed as."""
    return checkout.git("hash-object", "--", path) if (checkout.root / path).is_file() else None


def _differing(checkout: Checkout, paths: list[str], *against: str) -> list[str]:
    listing = checkout.git("diff", "--name-only", "--no-renames", "-z", *against, "--", *paths)
    return [path for path in listing.split("\0") if path]


def _copy_attempts(checkout: Checkout, proof: Attempt) -> None:
    """Copies the proof, and the test's other looks, so that they count wherever it is committed."""
    held = files_in(held_folder(checkout))
    paths = []
    for kept in read_bundle(held).attempts:
        if share_looks(kept.attempt.test, proof.test, proof.suite):
            paths += [path_of(Evidence, digest) for digest in evidence_of(kept.attempt)]
            paths += [path_of(Acceptance, digest) for digest in kept.attempt.records]
            paths.append(path_of(Attempt, kept.digest))
    write_files(checkout.root / ATTEMPTS_PATH, {path: held[path] for path in paths if path in held})
