"""`flakewarden export`: run on the App's host, with its settings."""

import json

import click

from flakewarden.checks.errors import BadInput


@click.command()
@click.argument(
    "repository", required=False, metavar="[OWNER/REPO]", help="By default, all of them."
)
def export(repository: str | None) -> None:
    """Print the ledger, the App's database, as JSON Lines. Tokens and credentials are left out."""
    from flakewarden.bot.ledger import Ledger
    from flakewarden.bot.ledger.export import export as rows
    from flakewarden.bot.settings import Settings

    settings, name = Settings.load(), (repository or "").strip()
    if not settings.database_url and not (settings.data_dir / "ledger.sqlite").is_file():
        raise BadInput(f"there is no ledger in {settings.data_dir}; set FLAKEWARDEN_DATA_DIR")
    url = settings.store_url("ledger")
    Ledger(url).close()  # migrates it, or says why it cannot be opened
    row = None
    for row in rows(url, name):
        print(json.dumps(row))
    if name and row is None:
        raise BadInput(f"the ledger has no repository called {name!r}")
