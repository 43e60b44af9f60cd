"""An event that was put off comes back without waiting for the timer's tick."""

import subprocess
import sys

# In a process of its own, since a process has one engine.
WORK = """
import sys, threading
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Engine, Timer
from flakewarden.handlers.ports.events import InstallationChanged

waiting, handled, never = [], threading.Event(), "0 0 29 2 *"
with Engine(
    connect(sys.argv[1], queue=True),
    handle=lambda event: handled.set() or (),
    due=list,
    repair=list,
    put_off=lambda: [waiting.pop()] if waiting else [],
    timer=Timer(tick=never, repair=never, put_off_every=0.01),
):
    waiting.append(InstallationChanged(installation=1))
    handled.wait()
"""


def test_an_event_whose_wait_is_over_is_queued_between_ticks(tmp_path):
    command = [sys.executable, "-c", WORK, f"sqlite:///{tmp_path / 'queue.sqlite'}"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
