"""`flakewarden status`: the App's verdict, in a terminal."""

import os
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json

app = typer.Typer()

_WEEK = """
Week of {monday}
  expired leases that blocked a patch: {expired_leases_that_blocked}
  shrinks that at least halved their input: {shrinks_that_halved}
  patches refused after a second run or seed disagreed: {patches_refused_on_disagreement}
  renewals by a patch's own author: {own_renewals_tried} tried, {own_renewals_landed} landed"""


@app.command()
def status(
    test: Annotated[str | None, typer.Argument(help="Any unambiguous part of a name.")] = None,
    pull: Annotated[int | None, typer.Option(min=1, help="Ask about a pull request.")] = None,
    branch: Annotated[str | None, typer.Option(help="Ask about another judged branch.")] = None,
    repo: Annotated[str | None, typer.Option(metavar="OWNER/NAME")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Ask the App for its verdict on the default branch. Exits 1 if that is red."""
    from flakewarden.bot.runner.checkout import Checkout
    from flakewarden.bot.runner.client import Client
    from flakewarden.bot.runner.context import repository_name
    from flakewarden.bot.terminal import print_markdown

    client = Client.from_environment(os.environ, anonymous=True)
    name = repo or repository_name(Checkout(Path.cwd()), None, os.environ)
    asked = {"test": test, "pull": pull, "branch": branch}
    query = urlencode({key: value for key, value in asked.items() if value})
    found = client.call("GET", f"/api/v1/repos/{quote(name)}/status?{query}")
    if as_json:
        print_json(found)
    else:
        where = f"pull request {found['pull']}" if found["pull"] else found["branch"]
        print(f"{name}, {where}: {found['title']}\n")
        print_markdown(found["summary"])
        if not test:
            print(_WEEK.format_map(found["weeks"][0]))
    red = any(one["state"] == "red" for one in found["suspects"])
    raise typer.Exit(1 if (red if test else found["conclusion"] == "failure") else 0)
