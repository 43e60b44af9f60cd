"""Runs the user's command on our own terminal, and passes signals on to it."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from flakewarden.bot.runner.ci import windows
from flakewarden.checks.errors import BadInput

_FROM_KEYBOARD = ("SIGBREAK", "SIGINT", "SIGQUIT")
_PASSED_ON = [one for one in signal.Signals if one.name in (*_FROM_KEYBOARD, "SIGHUP", "SIGTERM")]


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
        for number in received[:1]:  # from before it started. Windows can send no other signal.
            child.send_signal(signal.SIGTERM if sys.platform == "win32" else number)
        meanwhile()
        code = child.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if code < 0:
        return Exit(128 - code, -code, bool(received))
    code = windows.in_one_byte(code)
    return Exit(code or 128 + received[0], received[0], True) if received else Exit(code, None)


def _start(command: Sequence[str], environ: Mapping[str, str]) -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        program, words, environ = windows.start_of(command, environ)
    else:
        program, words = shutil.which(command[0]), command
    try:
        # make hands its job slots down as open files.
        return subprocess.Popen(words, executable=program, env=environ, close_fds=False)
    except OSError as error:
        raise BadInput(f"cannot run {command[0]!r}: {error.strerror}{_hint(command[0])}") from error


def _hint(program: str) -> str:
    if re.match(r"\w+=", program):
        return "; set variables in front of `flakewarden`"
    if program.endswith((".sh", ".ps1")) and Path(program).exists():
        return f"; put `{'bash' if program.endswith('.sh') else 'pwsh'}` in front of it"
    if " " in program:
        return "; give the command as separate words, without quotes"
    return "; put the glob after --report in quotes" if program.endswith(".xml") else ""


def _in_foreground() -> bool:
    if sys.platform == "win32":  # a console tells all of its processes
        return True
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False
