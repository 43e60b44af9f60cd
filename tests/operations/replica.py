"""`serve` in a hurry: its timers fire every few seconds, and a file tells it the time."""

import socket
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path

from aiohttp import web

from flakewarden.bot.queue import Timer
from flakewarden.bot.server.app import SERVER_OPTIONS, build
from flakewarden.bot.server.monitoring import start_monitoring
from flakewarden.bot.server.service import open_service
from flakewarden.bot.settings import Settings


def command(clock, seconds):
    return (sys.executable, "-P", __file__, str(clock), str(seconds))


def set_time(clock, now):
    clock.with_suffix(".next").write_text(now.isoformat())
    clock.with_suffix(".next").replace(clock)


def main(clock, seconds):
    often = f"*/{seconds} * * * * *"
    settings = Settings.load()
    start_monitoring(settings)
    service = open_service(
        settings,
        clock=lambda: datetime.fromisoformat(clock.read_text()),
        timer=Timer(
            tick=often,
            repair=often,
            longest_backoff=timedelta(0),
            takeover_after=3 * seconds,
            notices_every=seconds / 2,
        ),
        wait=lambda seconds: time.sleep(min(seconds, 0.02)),
    )
    with socket.create_server(("127.0.0.1", 0)) as listener, service as opened:
        print(f"Flakewarden listens on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        web.run_app(build(opened), sock=listener, print=None, **SERVER_OPTIONS)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
