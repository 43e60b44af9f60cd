"""The one door through which a fix is reproduced, on a laptop and on a runner alike."""

from bot.runner.door.attempt import Result, reproduce
from bot.runner.door.processes import stop_on_signals
from bot.runner.door.request import Request
from bot.runner.door.watcher import Watcher

__all__ = ["Request", "Result", "Watcher", "reproduce", "stop_on_signals"]
