"""`/flake status` and `/flake help`"""

from checks.claims import MECHANISMS
from checks.commands import USAGE, HelpCommand, StatusCommand
from checks.names import find_test
from handlers.commands.call import Call
from handlers.views.check import Page, fitted, title
from handlers.views.markdown import say


def help(call: Call, command: HelpCommand) -> str:
    return say("replies", "help", usages=USAGE.values(), mechanisms=MECHANISMS)


def status(call: Call, command: StatusCommand) -> str:
    case, verdict = call.judged()
    if command.test is None:
        branch = None if call.pull else case.subject.branch
        heading = say("replies", "status", title=title(verdict), branch=branch)
        return fitted([heading, *Page(call.warden, case, verdict).sections()])
    test = find_test(command.test, call.names(verdict))
    case, verdict = call.judged([test])
    return fitted(Page(call.warden, case, verdict).about_test(test))
