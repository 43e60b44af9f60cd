"""The content of files that are in Git LFS, from the checkout's own store."""

import re
import shlex
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.harness.submodules import ON_A_RUNNER
from flakewarden.checks.semantic.opaque import MOST_POINTER_BYTES, pointed_at

# git then writes the pointers. git-lfs would download, and may not be there at all.
NO_LFS = (
    "-c",
    "filter.lfs.smudge=",
    "-c",
    "filter.lfs.process=",
    "-c",
    "filter.lfs.required=false",
)


def large_files(own: Checkout, source: Checkout, prefix: str) -> dict[str, Path]:
    """Where the content of each pointer in a new work tree is, or would be once it is fetched.

    `source` is the repository that the work tree is of, and `prefix` its folder in the top one.
    """
    paths = _tracked(own)
    if not paths:
        return {}
    if included := _patterns(own, source, "lfs.fetchinclude"):
        paths &= _tracked(own, "--ignored", *included)
    if excluded := _patterns(own, source, "lfs.fetchexclude"):
        paths -= _tracked(own, "--ignored", *excluded)
    common = source.root / source.git("rev-parse", "--git-common-dir")
    objects = common / (_setting(source, "lfs.storage") or "lfs") / "objects"
    found = {}
    for path in sorted(paths):
        file = own.root / path
        if file.is_symlink() or not file.is_file() or file.stat().st_size > MOST_POINTER_BYTES:
            continue
        if digest := pointed_at(file.read_bytes()):
            found[prefix + path] = objects / digest[:2] / digest[2:4] / digest
    return found


def _tracked(own: Checkout, *options: str) -> set[str]:
    listing = own.git(
        "--no-literal-pathspecs", "ls-files", "-z", "--cached", *options, ":(attr:filter=lfs)"
    )
    return set(listing.split("\0")) - {""}


def _patterns(own: Checkout, source: Checkout, key: str) -> list[str]:
    value = _setting(source, key) or _setting(own, "--file", ".lfsconfig", key)
    return [f"--exclude={pattern}" for pattern in re.split(r"\s*,\s*", value) if pattern]


def _setting(repository: Checkout, *arguments: str) -> str:
    try:
        return repository.git("config", *arguments)
    except GitFailed:
        return ""


def lacking(path: str, commit: str, prefix: str) -> str:
    """What to say of a file whose content has not been fetched."""
    git = f"git -C {shlex.quote(prefix.rstrip('/'))}" if prefix else "git"
    return (
        f"{path} is in Git LFS, and this checkout lacks its content at {commit[:12]}: "
        f"run `{git} lfs fetch origin {commit}`. {ON_A_RUNNER} `lfs: true`, and install git-lfs. "
        "If the tests do not need it, add it to `lfs.fetchexclude` in .lfsconfig"
    )
