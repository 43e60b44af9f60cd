"""`flakewarden mcp`: tools for a coding agent."""

import signal

import click


@click.command()
def mcp() -> None:
    """Serve a coding agent in this checkout, on standard input and output.

    It can ask about a failure, diagnose, fix, reproduce and hunt. It cannot approve, lease or
    decide.
    """
    from flakewarden.bot.agents.calls import pass_on
    from flakewarden.bot.agents.tools import server

    signal.signal(signal.SIGTERM, pass_on)
    server.run()
