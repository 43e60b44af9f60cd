"""The slash commands, and how a comment is read as one."""

from flakewarden.checks.commands.forms import (
    USAGE,
    Command,
    Mistake,
    Usage,
)
from flakewarden.checks.commands.naming import quote, with_known_test, written_conditions
from flakewarden.checks.commands.reader import read_command

__all__ = [
    "USAGE",
    "Command",
    "Mistake",
    "Usage",
    "quote",
    "read_command",
    "with_known_test",
    "written_conditions",
]
