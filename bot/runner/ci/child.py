"""Runs the user's command on our own terminal, and passes signals on to it."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from flakewarden.checks.errors import BadInput

_PASSED_ON = [s for s in signal.Signals if s.name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")]
_FROM_KEYBOARD = ("SIGINT", "SIGQUIT")


@dataclass(frozen=True)
class Exit:
    exit_code: int  # as a shell gives it
    signal: int | None  # the one that we were sent, or that killed the command
    from_outside: bool = False  # we were sent one


def run_child(
    command: Sequence[str], environ: Mapping[str, str], meanwhile: Callable[[], None]
) -> Exit:
    received: list[int] = []
    child: subprocess.Popen[bytes] | None = None

    def pass_on(number: int, _frame: object) -> None:
        received.append(number)
        # A terminal signals the whole group, and a second Ctrl-C cuts a runner's clean-up short.
        if child and not (signal.Signals(number).name in _FROM_KEYBOARD and _in_foreground()):
            child.send_signal(number)

    wanted = [number for number in _PASSED_ON if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, pass_on) for number in wanted}
    try:
        child = _start(command, environ)
        for number in received[:1]:
            child.send_signal(number)
        meanwhile()
        code = child.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if code < 0:
        return Exit(128 - code, -code, bool(received))
    return Exit(code or 128 + received[0], received[0], True) if received else Exit(code, None)


def _start(command: Sequence[str], environ: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # Windows finds npm.cmd only by its full name. make hands its job slots down as open files.
    program = shutil.which(command[0])
    try:
        return subprocess.Popen(command, executable=program, env=environ, close_fds=False)
    except OSError as error:
        raise BadInput(f"cannot run {command[0]!r}: {error.strerror}{_hint(command[0])}") from error


def _hint(program: str) -> str:
    if re.match(r"\w+=", program):
        return "; set variables in front of `flakewarden`"
    if " " in program:
        return "; give the command as separate words, without quotes"
    return "; put the glob after --report in quotes" if program.endswith(".xml") else ""


def _in_foreground() -> bool:
    try:
        return os.name == "nt" or os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False
