"""What the commands share in how they answer."""

import json

import click

json_flag = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)
