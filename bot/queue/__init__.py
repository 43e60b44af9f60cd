"""The durable queue and the timer. Nothing outside this package imports DBOS."""

from flakewarden.bot.queue.stored import Queue, create_queue
from flakewarden.bot.queue.workers import Engine, Timer, current_event

__all__ = ["Engine", "Queue", "Timer", "create_queue", "current_event"]
