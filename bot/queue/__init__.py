"""The durable queue and the timer. Nothing outside this package imports DBOS."""

from flakewarden.bot.queue.running import current_event
from flakewarden.bot.queue.stored import Queue, create_queue
from flakewarden.bot.queue.workers import Engine, Timer

__all__ = ["Engine", "Queue", "Timer", "create_queue", "current_event"]
