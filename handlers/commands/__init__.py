"""Slash commands: each gets a reaction at once, and one reply."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from flakewarden.checks.commands import USAGE, Command, Mistake, forms, read_command
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.commands import (
    adoption,
    decisions,
    fix,
    hunts,
    jobs,
    leases,
    pulls,
    status,
)
from flakewarden.handlers.commands.call import Call, Declined, Explained
from flakewarden.handlers.ports.events import Commented
from flakewarden.handlers.ports.github import IssuesDisabled, Refused
from flakewarden.handlers.ports.records import CommandRate
from flakewarden.handlers.tracking.replies import MARKER, answer, is_answered
from flakewarden.handlers.views.markdown import say
from flakewarden.handlers.warden import Warden

_COMMANDS_A_MINUTE = 20
_ONLY_QUOTED = re.compile(
    r"(?>\s*>)++\s*/flake\s.*|(?: {4}|\t)\s*/flake\s.*"
    r"|\s*(`{3,}|~{3,})\w*\s+/flake\s.*+\s+\1|\s*`/flake\s.*`",
    re.IGNORECASE,
)


class _Route(NamedTuple):
    """A command's name and handler, and where and by whom it may be given."""

    name: str
    act: Callable[[Call, Any], str | None]  # None: the reply comes when other work has finished
    on_pull: bool | None = None  # None: anywhere
    for_anyone: bool = False


_ROUTES: dict[type, _Route] = {
    forms.StatusCommand: _Route("status", status.status, for_anyone=True),
    forms.HelpCommand: _Route("help", status.help, for_anyone=True),
    forms.LeaseCommand: _Route("lease", leases.lease),
    forms.RenewCommand: _Route("renew", leases.renew, on_pull=False),
    forms.ReleaseCommand: _Route("release", leases.release),
    forms.AdoptCommand: _Route("adopt", adoption.adopt, on_pull=False),
    forms.CloseCommand: _Route("close", decisions.close),
    forms.OverrideCommand: _Route("override", pulls.override, on_pull=True),
    forms.ApproveCommand: _Route("approve", pulls.approve, on_pull=True),
    forms.ReproduceCommand: _Route("reproduce", pulls.reproduce),
    forms.MeasureCommand: _Route("measure", jobs.measure),
    forms.DiagnoseCommand: _Route("diagnose", jobs.diagnose),
    forms.FixCommand: _Route("fix", fix.fix),
    forms.ScreenCommand: _Route("screen", hunts.screen, on_pull=True),
    forms.HuntCommand: _Route("hunt", hunts.hunt, on_pull=False),
    forms.ReplayCommand: _Route("replay", jobs.replay, on_pull=True),
    forms.MoveCommand: _Route("move", pulls.move, on_pull=True),
}


def on_comment(warden: Warden, event: Commented) -> None:
    command, edited = read_command(event.body), event.edited_from is not None
    if event.bot and MARKER in event.body:
        return
    if edited and command in (None, read_command(event.edited_from or "")):
        return
    if command is None and not _ONLY_QUOTED.fullmatch(event.body.rstrip()):
        return
    key = f"{event.comment}{' edited' if edited else ''}"
    if is_answered(warden, event.number, key):
        return
    if (earlier := _recent(warden, event, key)) >= _COMMANDS_A_MINUTE:
        if earlier == _COMMANDS_A_MINUTE:
            answer(warden, event.number, key, say("replies", "too_many", most=_COMMANDS_A_MINUTE))
    elif edited or command is None:
        answer(warden, event.number, key, say("replies", "edited" if edited else "quoted"))
    elif reply := _answer(Call(warden, event), command):
        answer(warden, event.number, key, reply)


def _recent(warden: Warden, event: Commented, key: str) -> int:
    """How many commands came before this one in its minute. Anyone can ask for a status."""
    login, minute = event.login.lower(), event.at.replace(second=0, microsecond=0)
    known = warden.command_rates.get(login)
    rate = known if known and known.minute == minute else CommandRate(login=login, minute=minute)
    if key in rate.comments:
        return rate.comments.index(key)
    if len(rate.comments) <= _COMMANDS_A_MINUTE and not (known and known.minute > minute):
        warden.command_rates.put(replace(rate, comments=(*rate.comments, key)))
    return len(rate.comments)


def _answer(call: Call, command: Command | Mistake) -> str | None:
    _react(call, understood=not isinstance(command, Mistake))
    if isinstance(command, Mistake):
        return say("replies", "mistake", cause=command.cause, form=command.form)
    route, event = _ROUTES[type(command)], call.event
    usage = USAGE[route.name]
    if route.on_pull not in (None, event.on_pull):
        return say("replies", "wrong_place", usage=usage)
    # A bot's approval goes on record, so that the check can say why it does not count.
    let_in = route.for_anyone or (event.bot and route.name == "approve")
    if not let_in and call.warden.remote.role(event.login) not in ("write", "maintain"):
        return say("replies", "no_write_access", login=event.login)
    try:
        return route.act(call, command)
    except Explained as error:
        return say("replies", "explained", reason=error.args[0])
    except (Declined, Refused, IssuesDisabled) as error:
        return say("replies", "mistake", cause=str(error), form=None)
    except BadInput as error:
        return say("replies", "mistake", cause=str(error), form=usage.form)


def _react(call: Call, *, understood: bool) -> None:
    try:
        call.warden.remote.react(call.event.comment, "eyes" if understood else "confused")
    except Refused as error:
        if error.status != 404:  # the comment was deleted, but it was said
            raise
