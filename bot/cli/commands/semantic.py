"""`flakewarden semantic`: whether code changed between two commits."""

import os
import sys
from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, one_line, print_json
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.semantic import Comparison, compare, is_judged


@click.command()
@click.argument("before", metavar="BEFORE", help="The commit before the change.")
@click.argument("after", metavar="AFTER", help="The commit after it.")
@click.argument(
    "paths", nargs=-1, metavar="[PATH]...", help="Files or folders. Default: every changed file."
)
@json_flag
def semantic(before: str, after: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Tell whether code really changed between two commits.

    Exits 1 if no file's code changed, or if a file that you name cannot be judged.
    """
    checkout = Checkout.around(Path.cwd())
    commits = checkout.require(before), checkout.require(after)
    changed = [change.path for change in checkout.changes(*commits)]
    named = [_from_root(checkout, path) for path in paths]
    files = [file for path in named for file in _files_at(checkout, commits, path, changed)]
    comparisons = [
        compare(path, *(_content(checkout, commit, path) for commit in commits))
        for path in dict.fromkeys(files if named else changed)
    ]
    refused = [
        each.path for each in comparisons if each.verdict == "unjudged" and each.path in named
    ]
    really_changed = any(each.verdict == "semantic" for each in comparisons)
    if as_json:
        print_json({"paths": [_row(each) for each in comparisons]})
    else:
        for each in comparisons:
            print(f"{each.verdict:<12}  {one_line(each.path)}: {each.reason}, {each.message}")
        print(_conclusion(comparisons, refused, really_changed))
    sys.exit(0 if really_changed and not refused else 1)


def _from_root(checkout: Checkout, path: str) -> str:
    """The path from the root. It is typed from the current folder, as for git."""
    absolute = Path(os.path.normpath(Path.cwd() / path))
    for spelling in (absolute, absolute.resolve()):
        if spelling.is_relative_to(checkout.root):
            return spelling.relative_to(checkout.root).as_posix()
    raise BadInput(f"{path!r} is outside the checkout at {checkout.root}")


def _files_at(
    checkout: Checkout, commits: tuple[str, str], path: str, changed: list[str]
) -> list[str]:
    if path == "." or any(checkout.files(commit, path) for commit in commits):
        return [file for file in changed if Path(file).is_relative_to(path)]
    if not any(checkout.blob_id(commit, path) for commit in commits):
        raise BadInput(f"neither commit has a file or folder at {path!r}")
    return [path]


def _content(checkout: Checkout, commit: str, path: str) -> bytes | None:
    # A file that no reader judges is not read: it may be huge.
    return read_file(checkout, commit, path) if is_judged(path) else b""


def _row(comparison: Comparison) -> dict[str, str]:
    return {name: getattr(comparison, name) for name in ("path", "verdict", "reason", "message")}


def _conclusion(comparisons: list[Comparison], refused: list[str], really_changed: bool) -> str:
    if refused:
        return f"Refused: {', '.join(map(one_line, refused))} cannot be judged."
    if really_changed:
        return "This is a semantic change."
    if not comparisons:
        return (
            "Not a semantic change: no file differs. Only commits are compared, not the work tree."
        )
    return "Not a semantic change: no file that a reader judges has different code."
