"""Finds the test runner in a command, and has it record its results."""

from flakewarden.bot.runner.frameworks.commands import runners_in
from flakewarden.bot.runner.frameworks.recording import Recording

__all__ = ["Recording", "runners_in"]
