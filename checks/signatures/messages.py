"""Finds the error's type and message among everything that a producer wrote."""

import re
import textwrap
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, takewhile

from flakewarden.checks.identity.ids import is_signed_as_python
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import stacks

MAX_LINES = 40
_MAX_WIDTH = 2_000

# XML cannot hold ESC: pytest spells it out, and others swap it for a symbol.
_COLOUR = re.compile(r"(?:\x1b|#x1B|\\x1b|\\u001b|&#27;|\u241b|\ufffd)\[[0-9;]{0,40}[A-Za-z]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
_PYTHON_CHAIN = ("During handling of the above exception", "The above exception was the direct")
_PYTEST_PHASE = re.compile(r'failed on (?:setup|teardown) with "(.*?)"?\Z', re.DOTALL)
_PYTEST_ERROR = re.compile(r"\s*+E(?: |$)")
_PLAYWRIGHT_TITLE = re.compile(r":\d++:\d++ \u203a ")
_TYPE = re.compile(r"([A-Za-z_][\w.$<>]*+(?>::\w++)*+)(?: \[\w++\])?(?: ?:(?: |$)|$)")
_QUALIFIER = re.compile(r"\.|::|\$")
_ERROR_NAME = re.compile(r"Error|Exception|Failure$")
# What follows is a stack, a source excerpt or a log.
_END = re.compile(
    r"\s*+(?:at .*(?:\)|:\d+|:line \d+| \{)$|\u276f |(?:> *+)?\d++ \||\u23af|Retry #\d|\[cause\]"
    r"|Call log:|Ignored nodes:|Error Context:|attachment #|Stack ?[Tt]race:|stack backtrace:"
    r"|goroutine \d|note: run with)"
)
_FILLER = re.compile(r"\s*+(?:=== (?:RUN|PAUSE|CONT|NAME) |--- FAIL: |(?:Failure|Error):$)")
# Written for every failure alike.
_EMPTY_WORDS = {"", "failure", "failed", "error", "test failure", "testcodefailure"}


@dataclass(frozen=True)
class Said:
    """What a failure said, taken apart."""

    type: str  # without its package
    lines: list[str]  # the message, without blank lines
    trace: list[str]  # the lines that hold the stack
    python: bool = False

    @cached_property
    def frames(self) -> list[stacks.Frame]:
        return stacks.read(self.trace)

    @cached_property
    def raiser(self) -> stacks.Frame | None:
        """The innermost frame of the project's own code."""
        return next((frame for frame in self.frames if not frame.in_library), None)


@lru_cache(maxsize=1)  # the ledger asks several things of each failure in turn
def read(failure: Failure) -> Said:
    trace, message = _lines(failure.text), _lines(failure.message)
    if stacks.is_python(trace) or is_signed_as_python(failure.test):
        return _python(failure, _last_exception(trace), message)
    return _other(failure, trace, message)


def _lines(text: str) -> list[str]:
    plain = _CONTROL.sub("", _COLOUR.sub("", text) if "[" in text else text)
    return [line[:_MAX_WIDTH].rstrip() for line in plain.split("\n") if line.strip()]


def _last_exception(trace: list[str]) -> list[str]:
    links = [at for at, line in enumerate(trace) if line.lstrip().startswith(_PYTHON_CHAIN)]
    return trace[links[-1] + 1 :] if links else trace


def _python(failure: Failure, trace: list[str], message: list[str]) -> Said:
    if phase := _PYTEST_PHASE.match("\n".join(message)):
        message = _lines(phase[1])
    if not (message and _python_type(message[0])):
        message = _python_message(trace) or message or trace
    kind = _python_type(message[0]) if message else ""
    return Said(_short(kind or failure.type), message[:MAX_LINES], trace, python=True)


def _python_type(line: str) -> str:
    if line.startswith("assert "):
        return "AssertionError"
    found = _TYPE.match(line)
    return found[1] if found and not _short(found[1]).islower() else ""


def _python_message(trace: list[str]) -> list[str]:
    if marked := [line.lstrip()[1:] for line in trace if _PYTEST_ERROR.match(line)]:
        lines = _lines(textwrap.dedent("\n".join(marked)))
    else:
        lines = [line.removeprefix("  | ") for line in trace]  # the margin of a group
    # The interpreter indents the stack, and a syntax error's excerpt, but not the message.
    return next((lines[at:] for at, line in enumerate(lines) if _python_type(line)), [])


def _other(failure: Failure, trace: list[str], message: list[str]) -> Said:
    if trace and _PLAYWRIGHT_TITLE.search(trace[0]):
        trace = trace[1:]
    # node:test wraps the test's error in one of its own.
    if trace and "[ERR_TEST_FAILURE]" in trace[0]:
        causes = [at for at, line in enumerate(trace) if line.lstrip().startswith("cause: ")]
        if causes and _error_type(cause := trace[causes[0]].lstrip().removeprefix("cause: ")):
            trace = [cause, *trace[causes[0] + 1 :]]
    # Which goroutines the race detector shows, and in what order, differs from run to run.
    if "WARNING: DATA RACE" in trace:
        return Said("DataRace", ["WARNING: DATA RACE"], trace)
    lines = _opening(trace) or _opening(message)
    named = next(filter(None, (_error_type(line) for line in lines)), "")
    declared = "" if failure.type.strip().lower() in _EMPTY_WORDS else failure.type.strip()
    # Some producers keep the message out of the text, which is then only a stack or a log.
    if message and not named and not _repeats(lines, message[0]):
        lines = [*_opening(message), *lines]
        named = _error_type(message[0])
    return Said(_short(named or declared), lines[:MAX_LINES], trace or message)


def _repeats(lines: list[str], message: str) -> bool:
    words = "".join(message.split())
    return (
        message.strip().lower() in _EMPTY_WORDS
        or words[:20] in "".join("".join(lines).split())
        or any(line.lstrip().startswith("Test timeout of") for line in lines[:1])
    )


def _opening(lines: list[str]) -> list[str]:
    before_stack = takewhile(lambda line: not (_END.match(line) or stacks.is_ruby(line)), lines)
    kept = islice((line for line in before_stack if not _FILLER.match(line)), MAX_LINES)
    return _lines(textwrap.dedent("\n".join(kept)))


def _error_type(line: str) -> str:
    found = _TYPE.match(line.lstrip())
    return found[1] if found and _ERROR_NAME.search(found[1]) else ""


@lru_cache(maxsize=256)
def _short(name: str) -> str:
    return " ".join(_QUALIFIER.split(name)[-1].split())
