"""One module a command, each with a Typer `app` and a line in catalog.py."""
