"""`/flake status` and `/flake help`"""

from flakewarden.checks.commands import USAGE
from flakewarden.checks.commands.forms import HelpCommand, StatusCommand
from flakewarden.checks.identity.names import find_test
from flakewarden.handlers.commands.call import Call
from flakewarden.handlers.views.check import Page, fitted, title
from flakewarden.handlers.views.markdown import say


def help(call: Call, command: HelpCommand) -> str:
    return say("replies", "help", usages=USAGE.values())


def status(call: Call, command: StatusCommand) -> str:
    facts, verdict = call.judged()
    if command.test is None:
        branch = None if call.pull else facts.subject.branch
        heading = say("replies", "status", title=title(verdict), branch=branch)
        return fitted([heading, *Page(call.warden, facts, verdict).sections()])
    test = find_test(command.test, call.names(verdict))
    facts, verdict = call.judged([test])
    return fitted(Page(call.warden, facts, verdict).about_test(test))
