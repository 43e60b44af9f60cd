"""`flakewarden token`: run on the App's host, with its settings."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.checks.errors import BadInput

if TYPE_CHECKING:
    from flakewarden.bot.ledger.tokens import Tokens

token = click.Group("token", help="Tokens for CI systems without Actions OIDC.")


@token.command()
@click.argument("repository", metavar="OWNER/REPO")
@click.option("--label", default="", show_default=False, help="What it is for.")
@json_flag
def create(repository: str, label: str, as_json: bool) -> None:
    """Make a token that uploads to one repository and reads it. It is shown only once."""
    with _tokens(repository) as (tokens, id):
        made, secret = tokens.create(id, " ".join(label.split()), datetime.now(UTC))
    if as_json:
        print_json({"id": made.id, "token": secret})
    else:
        print(secret)
        click.echo(f"Set it as FLAKEWARDEN_TOKEN in CI. Its id is {made.id}.", err=True)


@token.command("list")
@click.argument("repository", metavar="OWNER/REPO")
@json_flag
def list_tokens(repository: str, as_json: bool) -> None:
    """List a repository's tokens."""
    with _tokens(repository) as (tokens, id):
        rows = [
            {"id": one.id, "created_on": str(one.created_at.date()), "label": one.label}
            for one in tokens.of(id)
        ]
    if as_json:
        print_json({"tokens": rows})
    else:
        print("\n".join("  ".join(row.values()) for row in rows) or f"{repository} has no token.")


@token.command()
@click.argument("repository", metavar="OWNER/REPO")
@click.argument("token_id", metavar="ID")
def revoke(repository: str, token_id: str) -> None:
    """Make a token stop working."""
    with _tokens(repository) as (tokens, id):
        if not tokens.revoke(id, token_id.strip().lower()):
            raise BadInput(f"{repository} has no token with that id; `token list` shows the ids")
    print("Revoked.")


@contextmanager
def _tokens(name: str) -> Iterator[tuple["Tokens", int]]:
    from flakewarden.bot.ledger import Ledger
    from flakewarden.bot.settings import Settings

    settings = Settings.load()
    if not settings.database_url and not settings.data_dir.is_dir():
        raise BadInput(f"there is no ledger in {settings.data_dir}; set FLAKEWARDEN_DATA_DIR")
    with closing(Ledger(settings.store_url("ledger"))) as ledger:
        if (repository := ledger.named(name.strip())) is None:
            raise BadInput(f"the App has not heard of being installed on {name!r}")
        yield ledger.tokens, repository.id
