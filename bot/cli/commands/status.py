"""`flakewarden status`: the App's verdict, in a terminal."""

import os
import sys
from pathlib import Path
from urllib.parse import quote, urlencode

import click

from flakewarden.bot.cli.output import json_flag, print_json

_WEEK = """
Week of {monday}
  expired leases that blocked a patch: {expired_leases_that_blocked}
  shrinks that at least halved their input: {shrinks_that_halved}
  patches refused after a second run or seed disagreed: {patches_refused_on_disagreement}
  renewals by a patch's own author: {own_renewals_tried} tried, {own_renewals_landed} landed"""


@click.command()
@click.argument("test", required=False, help="Any unambiguous part of a name.")
@click.option("--pull", type=click.IntRange(1), metavar="N", help="Ask about a pull request.")
@click.option("--branch", help="Ask about another judged branch.")
@click.option("--repo", metavar="OWNER/NAME")
@json_flag
def status(
    test: str | None, pull: int | None, branch: str | None, repo: str | None, as_json: bool
) -> None:
    """Ask the App for its verdict on the default branch. Exits 1 if that is red."""
    from flakewarden.bot.runner.client import Client
    from flakewarden.bot.terminal import print_markdown

    client = Client.from_environment(os.environ, anonymous=True)
    name = repo or _repository_here()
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
    sys.exit(1 if (red if test else found["conclusion"] == "failure") else 0)


def _repository_here() -> str:
    from flakewarden.bot.runner.checkout import Checkout, NoCheckout
    from flakewarden.bot.runner.context import repository_name

    try:
        checkout = Checkout.around(Path.cwd())
    except NoCheckout:  # a job's variables may name it
        checkout = Checkout(Path.cwd())
    return repository_name(checkout, None, os.environ)
