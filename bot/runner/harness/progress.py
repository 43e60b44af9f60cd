"""How a caller follows a series of runs, and ends it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

UNCONFINED = "This runs the commits' own code on this machine, with no sandbox."


@dataclass(frozen=True)
class Progress:
    stop: threading.Event = field(default_factory=threading.Event)
    say: Callable[[str], None] = lambda line: None
    # Called before the first run and after each: the work done, all of it, and a few words on it.
    show: Callable[[int, int, str], None] = lambda done, total, note: None
    _said: set[str] = field(default_factory=set, compare=False)

    def say_once(self, line: str) -> None:
        if line not in self._said:
            self._said.add(line)
            self.say(line)
