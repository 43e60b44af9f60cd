"""A stateful stand-in for GitHub on loopback, and the driver that plays its users."""

from bot.demo.standin.history import Conflict
from bot.demo.standin.hub import StandIn
from bot.demo.standin.records import Check, Comment, Group, Issue, Pull
from bot.demo.standin.repo import Repo
from bot.demo.standin.rest.server import Exchange
from bot.demo.standin.runs import Run
from bot.demo.standin.webhooks import Delivery, DeliveryFailed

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
]
