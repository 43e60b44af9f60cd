"""Reads the slash command in a comment."""

import re
from collections.abc import Callable

from flakewarden.checks.attempts.conditions import Conditions, check_conditions, read_variable
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.commands import forms
from flakewarden.checks.commands.arguments import Arguments, Word
from flakewarden.checks.commands.forms import USAGE, Command, Mistake
from flakewarden.checks.commands.naming import (
    NO_REASON,
    TERM,
    joined,
    split_name,
    whole_name,
    with_commas,
)
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.trailers import read_move
from flakewarden.checks.properties.seeds import read_seed
from flakewarden.checks.text.documents import nearest, shown
from flakewarden.checks.text.markdown import own_lines
from flakewarden.checks.text.quoting import repository_path, unquote

MAX_CHARS = 10_000

_START = re.compile(r"\s*/flake(?:warden)?(?:\s+|$)(?P<name>\S*)(?P<rest>.*)", re.IGNORECASE)
_WITH_REASON = ("lease", "renew", "close", "override")
_CONDITIONS = (
    *("test", "runs", "env", "order-seed", "after", "twice", "load", "copies", "jobs", "timeout"),
    *("preload", "alongside", "commit"),
)
# Conditions are checked as the command line spells them.
_FLAG = re.compile(r"(?<!\S)--(runs|env|order-seed|load|copies|jobs|timeout|preload)\b")
_CAUSE = re.compile(r"(?:(?:--|[–—])cause(?: ?= ?| )|cause ?= ?)(?P<rest>.*)", re.IGNORECASE)
_LINK = r"https?://[^\s/]+/[^\s<>]*[^\s<>,;.]"
_URL = rf"<?({_LINK})>?"
_RUN = rf"<?({_LINK}|upload-\d+)>?"  # the latter has no link


def read_command(body: str) -> Command | Mistake | None:
    """The comment's command, or None when it holds none of its author's."""
    if "/flake" not in body.lower():
        return None
    lines = own_lines(body)
    found = [(at, start) for at, line in enumerate(lines) if (start := _START.match(line))]
    if not found:
        return None
    at, start = found[0]
    name = start["name"].lower().rstrip(".,:!") or "help"
    form = USAGE[nearest(name, USAGE)].form
    if len(found) > 1:
        return Mistake(f"this comment holds {len(found)} commands; post each by itself", form)
    if name not in USAGE:
        return Mistake(f"there is no command {shown(name)}", form)
    text = "\n".join([start["rest"], *(lines[at + 1 :] if name in _WITH_REASON else ())]).strip()
    if len(text) > MAX_CHARS:
        return Mistake(f"a command may have at most {MAX_CHARS:,} characters", form)
    try:
        return _READERS[name](text)
    except BadInput as error:
        return Mistake(_FLAG.sub(r"\1=", str(error)), form)


def _lease(text: str) -> Command:
    arguments = Arguments(with_commas(text), ("owner", "days"), prose=True)
    owner = arguments.matching("owner", r"@?(\w[\w-]*(?:/[\w.-]*\w)?)", "@user or @org/team")
    days, words = _term(arguments.count("days", "d|days?"), arguments.words)
    # Only in the name's place, since a reason may well have the word.
    if cause := _CAUSE.match(" ".join(word.typed for word in words)):
        words = Arguments(cause["rest"], prose=True).words
    test, rest = split_name(words)
    comma = words[-len(rest) - 1].typed.endswith(",")
    days, rest = _term(days, rest)
    quoted = words[0].inside is not None
    owner = owner and f"@{owner}"
    return forms.LeaseCommand(test, _reason(rest), owner, days, quoted, bool(cause), comma)


def _renew(text: str) -> Command:
    arguments = Arguments(text, ("days",), prose=True)
    days, words = _term(arguments.count("days", "d|days?"), arguments.words)
    return forms.RenewCommand(_reason(words), days)


def _term(days: int | None, words: list[Word]) -> tuple[int | None, list[Word]]:
    """Takes the lease's term out of the words.

    A bare `14d` is the term at either end of the words. Among them it is prose.
    """
    if days is None and words:
        if term := TERM.fullmatch(words[0].typed):
            return int(term[1]), words[1:]
        if term := TERM.fullmatch(words[-1].typed):
            return int(term[1]), words[:-1]
    return days, words


def _close(text: str) -> Command:
    text = f"run={text}" if re.match(_URL, text) else text
    arguments = Arguments(text, ("run", "coverage-lost", "reset-looks"), prose=True)
    run, *more = arguments.all_matching("run", _RUN, "the URL of one CI attempt") or [""]
    coverage_lost, reset_looks = arguments.one("coverage-lost"), bool(arguments.one("reset-looks"))
    if coverage_lost is not None and not coverage_lost.strip():
        raise BadInput("coverage_lost is empty: say what is no longer tested")
    if run and (coverage_lost or reset_looks):
        raise BadInput("coverage_lost and reset_looks go with a test, not with a run")
    if run:
        return forms.CloseCommand(None, _reason(arguments.words), run, more_runs=tuple(more))
    test, rest = split_name(arguments.words)
    quoted = arguments.words[0].inside is not None
    return forms.CloseCommand(test, _reason(rest), None, coverage_lost, reset_looks, quoted)


def _reason(words: list[Word]) -> str:
    reason = " ".join(joined(words).split())
    if not any(character.isalnum() for character in reason) or reason == "<reason>":
        raise BadInput(NO_REASON)
    return reason


def _reproduce(text: str) -> Command:
    arguments = Arguments(text, _CONDITIONS)
    test, named = whole_name(arguments.words), arguments.one("test")
    if test and named:
        raise BadInput("name one test, in quotes if it has spaces")
    if test and arguments.words[0].inside is not None and len(arguments.words) > 1:
        raise BadInput(f"{shown(arguments.words[1].typed)} is not a condition")
    alongside = arguments.matching("alongside", r"([\w.-]+)", "a name from the policy")
    conditions = _conditions(arguments)
    return forms.ReproduceCommand(test or named, conditions, alongside, _commit(arguments))


def _conditions(arguments: Arguments) -> Conditions:
    usual = Conditions()
    conditions = Conditions(
        runs=arguments.count("runs"),
        env=dict(map(_variable, arguments.all("env"))),
        order_seed=arguments.count("order-seed", least=0),
        after=tuple(map(_earlier_test, arguments.all("after"))),
        twice=bool(arguments.one("twice")),
        load=arguments.count("load", least=0) or usual.load,
        copies=arguments.count("copies") or usual.copies,
        jobs=arguments.count("jobs") or usual.jobs,
        timeout=arguments.count("timeout", "s") or usual.timeout,
        preload=_preload(arguments.one("preload")),
    )
    check_conditions(conditions)
    return conditions


def _variable(setting: str) -> tuple[str, str]:
    name, written = read_variable(setting)
    if not (value := unquote(written)).isprintable():
        raise BadInput(f"the value of {shown(name)} holds a control character")
    return name, value


def _earlier_test(test: str) -> str:
    if not test or test.startswith("-"):
        raise BadInput(f"after should name a test; it is {shown(test)}")
    return test


def _preload(path: str | None) -> str | None:
    if is_builtin(path):
        return path
    if path is not None and not (path.isprintable() and repository_path(path)):
        raise BadInput(f"preload should be a path from the repository's root; it is {shown(path)}")
    return path and repository_path(path)


def _test_and_runs(text: str) -> tuple[str, int | None]:
    arguments = Arguments(text, ("runs",))
    runs = arguments.count("runs")
    check_conditions(Conditions(runs=runs))
    return _named(arguments), runs


def _fix(text: str) -> Command:
    arguments = Arguments(text, ("commit",))
    return forms.FixCommand(_named(arguments), _commit(arguments))


def _screen(text: str) -> Command:
    arguments = Arguments(text, ("commit",))
    if arguments.words:
        raise BadInput("it takes no test: it screens all that the pull request adds or edits")
    return forms.ScreenCommand(_commit(arguments))


def _replay(text: str) -> Command:
    arguments = Arguments(text, ("seed", "commit"))
    seed = arguments.one("seed")
    return forms.ReplayCommand(_named(arguments), seed and read_seed(seed), _commit(arguments))


def _named(arguments: Arguments) -> str:
    if (test := whole_name(arguments.words)) is None:
        raise BadInput("the test's name is missing")
    return test


def _commit(arguments: Arguments) -> str | None:
    commit = arguments.matching("commit", r"([0-9a-f]{7,64})", "7 or more hex digits")
    return commit and commit.lower()


def _move(text: str) -> Command:
    move = read_move(text)
    return forms.MoveCommand(move.old, move.new)


def _alone(command: Command) -> Callable[[str], Command]:
    def read(text: str) -> Command:
        # "approve once CI is green" must not approve now.
        if text:
            raise BadInput("this command takes nothing after it; put remarks on another line")
        return command

    return read


_READERS: dict[str, Callable[[str], Command]] = {
    "status": lambda text: forms.StatusCommand(whole_name(Arguments(text).words)),
    "help": lambda _: forms.HelpCommand(),
    "lease": _lease,
    "renew": _renew,
    "release": lambda text: forms.ReleaseCommand(whole_name(Arguments(text).words)),
    "close": _close,
    "adopt": _alone(forms.AdoptCommand()),
    "override": lambda text: forms.OverrideCommand(_reason(Arguments(text, prose=True).words)),
    "approve": _alone(forms.ApproveCommand()),
    "reproduce": _reproduce,
    "measure": lambda text: forms.MeasureCommand(*_test_and_runs(text)),
    "diagnose": lambda text: forms.DiagnoseCommand(*_test_and_runs(text)),
    "fix": _fix,
    "screen": _screen,
    "hunt": _alone(forms.HuntCommand()),
    "replay": _replay,
    "move": _move,
}
