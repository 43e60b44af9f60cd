"""`flakewarden serve`: runs the App."""

from typing import Any

import click

from flakewarden.checks.errors import BadInput


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", default=8000, help="0 picks a free one."
)
def serve(host: str, port: int) -> None:
    """Run the App. With no credentials, first serve the page that registers one."""
    import gc
    import socket

    from aiohttp import web

    from flakewarden.bot.server.app import SERVER_OPTIONS, build
    from flakewarden.bot.server.monitoring import start_monitoring
    from flakewarden.bot.server.service import open_service
    from flakewarden.bot.server.setup import register
    from flakewarden.bot.settings import Settings

    settings = Settings.load()
    if settings.has_credentials:
        settings.require_credentials()
    start_monitoring(settings)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise BadInput(f"cannot listen on {host}:{port}: {error.strerror}") from error
    options: dict[str, Any] = SERVER_OPTIONS
    with listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if not settings.has_credentials:
            if not register(settings, listener, address):
                return
            settings = Settings.load()
            start_monitoring(settings)
        with open_service(settings) as service:
            gc.freeze()  # or each full collection walks all that was imported
            gc.set_threshold(2_000)  # it has started, and garbage may hold a large body
            print(f"Flakewarden listens on {address}", flush=True)
            web.run_app(build(service), sock=listener, print=None, shutdown_timeout=10, **options)
