"""Bounds the work of a lexer, whose patterns can take years over a few crafted lines.

Only a signal stops a running pattern, and only a main thread gets one. So on any other, as in the
App, the work goes to a process of its own, and holds up no other thread either.
"""

import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from flakewarden.checks.semantic.form import DoesNotParse, TooLarge

# Of processor time. Real files take under a tenth of it.
SECONDS, SECONDS_A_CHARACTER = 5.0, 0.0001

_T = TypeVar("_T")


def within_budget(work: Callable[[str, str], _T], language: str, text: str) -> _T:
    """Raises TooLarge past the budget, and DoesNotParse if the lexer itself fails."""
    seconds = SECONDS + SECONDS_A_CHARACTER * len(text)
    if threading.current_thread() is threading.main_thread():
        return _timed(seconds, work, language, text)
    done = subprocess.run(
        [sys.executable, "-I" if sys.flags.isolated else "-P", "-m", __name__],
        input=pickle.dumps((seconds, work, language, text)),
        stdout=subprocess.PIPE,
        check=True,
    )
    answer: _T | Exception = pickle.loads(done.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _timed(seconds: float, work: Callable[[str, str], _T], language: str, text: str) -> _T:
    def give_up(*_: object) -> None:
        raise TooLarge("its lexer takes too long over it")

    if sys.platform != "win32":  # which has no such timer, and runs no App
        signal.signal(signal.SIGVTALRM, give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        return work(language, text)
    except TooLarge:
        raise
    except Exception as error:
        raise DoesNotParse("its lexer fails on it") from error
    finally:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    try:
        result: object = _timed(*pickle.load(sys.stdin.buffer))
    except (DoesNotParse, TooLarge) as refusal:
        result = refusal
    pickle.dump(result, sys.stdout.buffer)
