"""A commit's submodules, and where in the checkout their objects are."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.checks.errors import BadInput

ON_A_RUNNER = "On a runner, give the checkout step of its workflow"


class Store(Checkout):
    """A git directory, whose work tree may be gone."""

    def run_git(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        return super().run_git("--git-dir=.", "--work-tree=.", *arguments, **options)


@dataclass(frozen=True, kw_only=True)
class Submodule:
    """A submodule of one commit, at any depth."""

    path: str  # from the top repository's root
    commit: str
    url: str  # as .gitmodules has it
    within: Checkout  # the repository that has it
    places: tuple[Path, ...]  # where git keeps it; it makes the last

    @property
    def stores(self) -> list[Store]:
        return [Store(place) for place in self.places if (place / "objects").is_dir()]

    @property
    def store(self) -> Store | None:
        return next((one for one in self.stores if one.resolve(self.commit)), None)


def submodules_of(checkout: Checkout, commit: str) -> Iterator[Submodule]:
    """Each before those inside it, which are looked for only once it has been dealt with."""
    return _inside(checkout, commit, "", checkout.root)


def not_fetched(checkout: Checkout, commit: str, submodule: Submodule) -> BadInput:
    present = {one.path: one.commit for one in submodules_of(checkout, "HEAD")}
    command = "git submodule update --init --recursive"
    if os.path.lexists(checkout.root / submodule.path / ".git"):
        command = f"git -C {shlex.quote(submodule.path)} fetch origin {submodule.commit}"
    elif present.get(submodule.path) != submodule.commit:
        command = f"git checkout {commit[:12]} && {command} && git checkout - && {command}"
    return BadInput(
        f"{commit[:12]} has the submodule {submodule.path} at {submodule.commit[:12]}, which this "
        f"checkout lacks: run `{command}`. {ON_A_RUNNER} `submodules: recursive` and a `token` "
        "that can read it. If the tests do not need it, set `update = none` for it in .gitmodules"
    )


def _inside(repository: Checkout, commit: str, prefix: str, top: Path) -> Iterator[Submodule]:
    if not repository.blob_id(commit, ".gitmodules"):
        return
    declared = _settings(repository, "--blob", f"{commit}:.gitmodules")
    names = {path: key[:-5] for key, path in declared.items() if key.endswith(".path")}
    # The working copy's too, so that leaving one out holds for the commits before that.
    settings = declared | _settings(repository, "--file", str(top / prefix / ".gitmodules"))
    settings |= _settings(repository)
    folders = repository.git("rev-parse", "--git-dir", "--git-common-dir").split("\n")
    for path, pinned in repository.submodules(commit).items():
        name = names.get(path)
        # git itself refuses such a name.
        if name is None or name.startswith("/") or ".." in PurePosixPath(name).parts:
            continue
        if settings.get(f"{name}.update") == "none" or settings.get(f"{name}.active") == "false":
            continue
        kept = [repository.root / folder / "modules" / name for folder in reversed(folders)]
        submodule = Submodule(
            path=prefix + path,
            commit=pinned,
            url=settings.get(f"{name}.url", ""),
            within=repository,
            places=(top / prefix / path / ".git", *dict.fromkeys(kept)),
        )
        yield submodule
        if store := submodule.store:
            yield from _inside(store, pinned, f"{submodule.path}/", top)


def _settings(repository: Checkout, *source: str) -> dict[str, str]:
    """What is set under `submodule.`, by the rest of its key."""
    try:
        listing = repository.git("config", *source, "-z", "--get-regexp", r"^submodule\.")
    except GitFailed:
        return {}
    return dict(row.removeprefix("submodule.").partition("\n")[::2] for row in listing.split("\0"))
