"""Splits what follows a command's name into options and words."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from flakewarden.checks.errors import BadInput
from flakewarden.checks.text.documents import shown
from flakewarden.checks.text.quoting import QUOTED, unquote

_SWITCHES = ("twice", "reset-looks")
_ENDS = r"(?=[,:;.]?(?:\s|$))"
_WORD = re.compile(rf"(?P<quoted>{QUOTED}){_ENDS}\S?|\S+")
_VALUE = re.compile(rf"((?:\w+=)?{QUOTED}){_ENDS}\S?|(\S+)")
# Phones turn two hyphens into a dash.
_OPTION = re.compile(r"(?P<dashes>--|[–—])?(?P<key>[A-Za-z][\w-]*+)(?P<equals> *= *|(?= |\n|$) *)")


@dataclass(frozen=True)
class Word:
    """One word of a command, or one quoted text."""

    typed: str
    inside: str | None  # what its quotes hold, if it has any


class Arguments:
    """The words and the options of a command.

    Options may stand anywhere. With `prose`, whatever else looks like one is a word.
    """

    def __init__(self, text: str, keys: tuple[str, ...] = (), *, prose: bool = False) -> None:
        self.words: list[Word] = []
        self._options: dict[str, list[str]] = {}
        self._keys, self._prose = keys, prose
        text = text.strip()
        while text:
            text = text[self._take_option(text) or self._take_word(text) :].lstrip()

    def all(self, key: str) -> list[str]:
        return [unquote(value) for value in self._options.get(key, ())]

    def one(self, key: str) -> str | None:
        values = self.all(key)
        if len(set(values)) > 1:
            raise BadInput(f"{key} is given more than once")
        return values[0] if values else None

    def matching(self, key: str, pattern: str, expected: str) -> str | None:
        """The pattern's first group, in the option's value."""
        return None if self.one(key) is None else self.all_matching(key, pattern, expected)[0]

    def all_matching(self, key: str, pattern: str, expected: str) -> list[str]:
        """The same for an option that may be repeated, with no value twice."""
        values = []
        for value in self.all(key):
            if not (found := re.fullmatch(rf"{pattern}[,;.]?", value, re.IGNORECASE | re.ASCII)):
                raise BadInput(f"{key} should be {expected}; it is {shown(value)}")
            values.append(found[1])
        return list(dict.fromkeys(values))

    def count(self, key: str, unit: str = "", *, least: int = 1) -> int | None:
        expected = f"a whole number, {least} or more"
        digits = self.matching(key, rf"(\d{{1,10}})(?:{unit})?", expected)
        if digits is not None and int(digits) < least:
            raise BadInput(f"{key} should be {expected}; it is {digits}")
        return None if digits is None else int(digits)

    def _take_word(self, text: str) -> int:
        word = _WORD.match(text)
        assert word
        self.words.append(Word(word[0], word["quoted"] and unquote(word["quoted"])))
        return word.end()

    def _take_option(self, text: str) -> int:
        if not (option := _OPTION.match(text)):
            return 0
        key = option["key"].lower().replace("_", "-")
        equals = "=" in option["equals"]
        if key in self._keys and key in _SWITCHES:
            return self._take_switch(key, option)
        if not (equals or option["dashes"]):
            return 0
        if key not in self._keys:
            self._refuse_unknown(key)
            return 0
        if not (value := _VALUE.match(text, option.end())):
            raise BadInput(f"{key} has no value")
        if key == "coverage-lost" and value[2] and text[value.end() :].strip():
            raise BadInput("put the value of coverage_lost in quotes, to show where it ends")
        self._options.setdefault(key, []).append(value[1] or value[2])
        return value.end()

    def _take_switch(self, key: str, option: re.Match[str]) -> int:
        if "=" in option["equals"]:
            raise BadInput(f"{option['key']} stands alone, with no value")
        in_title = len(self.words) > 1 and self.words[-1].inside is None and not self._prose
        if in_title and not option["dashes"]:
            raise BadInput(f"{key!r} may be part of the test's name; put the name in quotes")
        self._options[key] = [key]
        return option.end()

    def _refuse_unknown(self, key: str) -> None:
        if key in ("setup", "command") and not self._prose:
            raise BadInput(f"a comment carries no shell text; {key} comes from the policy")
        near = get_close_matches(key, self._keys, n=1, cutoff=0.75 if self._prose else 0.6)
        if near:
            raise BadInput(f"there is no option {shown(key)}; the nearest is {near[0]}")
        if key in ("owner", "days") or (self._keys and not self._prose):
            raise BadInput(f"this command has no option {shown(key)}")
