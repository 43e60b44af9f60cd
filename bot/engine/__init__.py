"""The durable queue and the timer. Nothing outside this package imports DBOS."""

from bot.engine.jobs import Jobs, create_queue
from bot.engine.workers import Engine, Timer, current_job

__all__ = ["Engine", "Jobs", "Timer", "create_queue", "current_job"]
