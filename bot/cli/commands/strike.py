"""`flakewarden strike`: run on the App's host, with its settings."""

import sys
from functools import partial
from getpass import getpass
from typing import TYPE_CHECKING

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.checks.errors import BadInput

if TYPE_CHECKING:
    from flakewarden.bot.server.striking import Struck


_ANNOTATED = "GitHub lets nobody remove an annotation. These checks still show the value:"
_EDITED = "GitHub keeps each earlier text under “edited”, where an admin can delete it:"


@click.command()
@click.argument("repository", required=False, metavar="OWNER/REPO", help="By default, all of them.")
@click.option("--dry-run", is_flag=True, help="Only say where it is.")
@json_flag
def strike(repository: str | None, dry_run: bool, as_json: bool) -> None:
    """Strike a leaked value, given on standard input, from what the App has stored and posted.

    The value needs six characters, and this cannot be undone.
    Exits 1 if GitHub was not searched to the end.
    """
    from flakewarden.bot.server.striking import strike_value
    from flakewarden.bot.settings import Settings

    settings = Settings.load()
    # Never an argument, which the shell's history and the list of processes would keep.
    try:
        is_typed = sys.stdin.isatty()
        value = (
            getpass("The leaked value: ")
            if is_typed
            else sys.stdin.buffer.read().decode("utf-8-sig")
        )
    except UnicodeDecodeError:
        raise BadInput("standard input is not UTF-8: save the value as that, or type it") from None
    if not value.strip():
        raise BadInput("no value came on standard input: pipe it in, or type it when asked")
    say = partial(click.echo, err=True)
    struck = strike_value(settings, value, repository, dry=dry_run, say=say)
    if as_json:
        posts = [vars(post) for post in struck.posts]
        print_json({"stored": struck.stored, "posted": posts, "unreached": struck.unreached})
    else:
        _describe(struck, dry=dry_run)
    sys.exit(1 if struck.unreached else 0)


def _describe(struck: "Struck", *, dry: bool) -> None:
    done = "Found in" if dry else "Struck from"
    if struck.stored:
        counts = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(struck.stored.items()))
        print(f"{done} what is stored ({counts}).")
    posts = [post for post in struck.posts if post.kind != "annotation"]
    for post in posts:
        print(f"{done} the {post.kind} {post.url}")
    if annotated := [post.url for post in struck.posts if post.kind == "annotation"]:
        print(_ANNOTATED, *annotated, sep="\n  ")
    if not dry and (edited := [post.url for post in posts if post.kind != "check"]):
        print(_EDITED, *edited, sep="\n  ")
    for name, cause in struck.unreached.items():
        print(f"{name} was not searched to the end on GitHub: {cause}. Run this again.")
    if struck.stored or struck.posts:
        if dry:
            print("Nothing was changed. Without --dry-run it is struck.")
        print("Replace the secret: it may have been read, and backups and artifacts still hold it.")
    elif not struck.unreached:
        print("The value was not found.")
