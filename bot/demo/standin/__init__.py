"""A stateful stand-in for GitHub on loopback, and the driver that plays its users."""

from flakewarden.bot.demo.standin.history import Conflict
from flakewarden.bot.demo.standin.hub import StandIn
from flakewarden.bot.demo.standin.records import Check, Comment, Group, Issue, Pull, Step
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest.server import Exchange
from flakewarden.bot.demo.standin.runs import Run
from flakewarden.bot.demo.standin.webhooks import Delivery, DeliveryFailed

__all__ = [
    "Check",
    "Comment",
    "Conflict",
    "Delivery",
    "DeliveryFailed",
    "Exchange",
    "Group",
    "Issue",
    "Pull",
    "Repo",
    "Run",
    "StandIn",
    "Step",
]
