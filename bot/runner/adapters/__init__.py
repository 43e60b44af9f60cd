"""Finds the test runner in a command, and has it record its results."""

from bot.runner.adapters.commands import runners_in
from bot.runner.adapters.recording import Recording

__all__ = ["Recording", "runners_in"]
