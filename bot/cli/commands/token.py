"""`flakewarden token`: run on the App's host, with its settings."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json
from flakewarden.checks.errors import BadInput

if TYPE_CHECKING:
    from flakewarden.bot.ledger.tokens import Tokens

app = typer.Typer()
token = typer.Typer(no_args_is_help=True, help="Tokens for CI systems without Actions OIDC.")
app.add_typer(token, name="token")

RepositoryName = Annotated[str, typer.Argument(metavar="OWNER/REPO")]


@token.command()
def create(
    repository: RepositoryName,
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Make a token that uploads to one repository and reads it. It is shown only once."""
    with _tokens(repository) as (tokens, id):
        made, secret = tokens.create(id, " ".join(label.split()), datetime.now(UTC))
    if as_json:
        print_json({"id": made.id, "token": secret})
    else:
        print(secret)
        typer.echo(f"Set it as FLAKEWARDEN_TOKEN in CI. Its id is {made.id}.", err=True)


@token.command("list")
def list_tokens(repository: RepositoryName, as_json: JsonFlag = False) -> None:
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
def revoke(
    repository: RepositoryName, token_id: Annotated[str, typer.Argument(metavar="ID")]
) -> None:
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
