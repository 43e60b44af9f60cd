"""`flakewarden notices`: run on the App's host, with its settings."""

import sys

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.checks.errors import BadInput

_OUTCOMES = {
    "sent": "Sent to {}.",
    "failed": "Could not send to {}: it refused, or cannot be reached.",
    "unanswered": "No answer came from {}.",
}

notices = click.Group("notices", help="The receivers of notices.")


@notices.command("test")
@json_flag
def try_receivers(as_json: bool) -> None:
    """Send a trial notice to each receiver."""
    from flakewarden.bot.server.receivers import read_receivers
    from flakewarden.bot.settings import Settings
    from flakewarden.handlers.views.messages import Message

    if not (receivers := read_receivers(Settings.load())):
        raise BadInput("no receiver is set; set FLAKEWARDEN_NOTICE_URL or FLAKEWARDEN_NOTICES_FILE")
    trial = Message("A trial from Flakewarden", "Notices about flaky tests will arrive here.")
    outcomes = {receiver.name: receiver.send(trial) for receiver in receivers}
    if as_json:
        print_json({"receivers": [{"name": at, "outcome": it} for at, it in outcomes.items()]})
    else:
        print("\n".join(_OUTCOMES[outcome].format(name) for name, outcome in outcomes.items()))
    sys.exit(set(outcomes.values()) != {"sent"})
