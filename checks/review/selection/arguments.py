"""The options of a test command."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

_PLACE = re.compile(r"[^=-][^=]*(?:/[^=]*|\.(?:py|[cm]?[jt]sx?))|tests?|e2e")


@dataclass(frozen=True)
class Arguments:
    words: Sequence[str]

    def has(self, *flags: str) -> bool:
        return any(word in flags for word in self.words)

    def values(self, flag: str, *, greedy: bool = False) -> list[str]:
        """What each use of the flag is given. A greedy one takes every word up to the next flag."""
        found = []
        for at, word in enumerate(self.words):
            if word.startswith(f"{flag}="):
                found.append(word[len(flag) + 1 :])
            elif word == flag:
                following = takewhile(lambda w: not w.startswith("-"), self.words[at + 1 :])
                found += [*following][: None if greedy else 1]
        return found

    def places(self, *switches: str) -> list[str]:
        """The words that look like files or folders, and cannot be a flag's value."""
        return [
            word
            for before, word in zip(["", *self.words], self.words, strict=False)
            if _PLACE.fullmatch(word)
            and (not before.startswith("-") or "=" in before or before in ("--", *switches))
        ]
