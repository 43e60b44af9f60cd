"""The slash commands, and how a comment is read as one."""

from flakewarden.checks.commands.forms import (
    USAGE,
    AdoptCommand,
    ApproveCommand,
    CloseCommand,
    Command,
    DiagnoseCommand,
    HelpCommand,
    LeaseCommand,
    MeasureCommand,
    Mistake,
    MoveCommand,
    OverrideCommand,
    ReleaseCommand,
    RenewCommand,
    ReplayCommand,
    ReproduceCommand,
    StatusCommand,
    Usage,
)
from flakewarden.checks.commands.naming import quote, with_known_test, written_conditions
from flakewarden.checks.commands.reader import read_command

__all__ = [
    "USAGE",
    "AdoptCommand",
    "ApproveCommand",
    "CloseCommand",
    "Command",
    "DiagnoseCommand",
    "HelpCommand",
    "LeaseCommand",
    "MeasureCommand",
    "Mistake",
    "MoveCommand",
    "OverrideCommand",
    "ReleaseCommand",
    "RenewCommand",
    "ReplayCommand",
    "ReproduceCommand",
    "StatusCommand",
    "Usage",
    "quote",
    "read_command",
    "with_known_test",
    "written_conditions",
]
