"""Finds secrets in a text, whole or in part, and replaces them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.redaction.parts import (
    TOKEN,
    encodings,
    parts_of,
    phrases,
    random_tokens,
    spellings,
    switches,
)
from flakewarden.checks.redaction.shapes import announced, shaped_spans
from flakewarden.checks.runs.upload import Failure

MASK = "[redacted]"

_Span = tuple[int, int]

_SHORTEST = 3
_SHORTEST_INSIDE = 6  # a shorter value counts only as a word of its own
_PIECE = 8  # so many characters of a random token are too many to show
_STUMP = 4  # and so many of any secret, where they touch an ellipsis
_ELLIPSIS = re.compile(r"\.{3,}|…")
# A space, or the end of a line with the quotes and the margin of a traceback or a diff round it.
_GAP = r"""(?: +| ?["']?\r?\n(?:E )?[ +>|-]*(?:b?["'])?)"""
_COLOUR = re.compile(r"(?:\x1b|#x1B|&#27;|[\u241b\ufffd])\[[\d;]*m")


class Redactor:
    """Masks secrets in text.

    `doubtful` values are secret unless `is_public`, which is asked only of those that show.
    """

    def __init__(
        self,
        secrets: Iterable[str],
        doubtful: Iterable[str] = (),
        is_public: Callable[[str], bool] = lambda value: False,
    ) -> None:
        self._secrets = _Values(secrets)
        self._doubtful = _Values(doubtful)
        self._is_public = is_public

    def redact(self, text: str, keeping: Iterable[str] = ()) -> str:
        """The text with its secrets masked.

        `keeping` are words that go out anyway, such as the test's name and its file.
        """
        # Colour may split a secret, as where a diff marks what differs.
        plain = _COLOUR.sub("", text)
        spans = [*self._secrets.spans(plain), *self._unpublished(self._doubtful, plain)]
        spans += _Values(announced(plain)).spans(plain)
        kept = [span for word in keeping if word and spans for span in _find(word, plain)]
        spans = [one for one in spans if not any(a <= one[0] and one[1] <= b for a, b in kept)]
        spans += shaped_spans(plain)
        return _masked(plain, spans) if spans else text

    def redact_failure(self, failure: Failure) -> Failure:
        """The failure with its secrets masked.

        Its name and its file stay in the text, since its signature turns on them.
        """
        test = self.redact_name(failure.test)
        keeping = [failure.file or "", TestId.parse(test).title[:100]]
        return replace(
            failure,
            test=test,
            type=self.redact(failure.type, keeping),
            message=self.redact(failure.message, keeping),
            text=self.redact(failure.text, keeping),
        )

    def redact_name(self, name: str) -> str:
        """The test's name with its secrets masked.

        What is source text stays, so that the test's framework still accepts the name.
        """
        both = self._secrets, self._doubtful
        return _masked(name, [span for one in both for span in self._unpublished(one, name)])

    def strike(self, text: str) -> str:
        """Masks the given secrets and nothing else."""
        plain = _COLOUR.sub("", text)
        spans = list(self._secrets.spans(plain))
        return _masked(plain, spans) if spans else text

    def _unpublished(self, values: "_Values", text: str) -> Iterator[_Span]:
        spans = _merged(values.spans(text))
        return ((start, end) for start, end in spans if not self._is_public(text[start:end]))


class _Values:
    def __init__(self, values: Iterable[str]) -> None:
        whole = {value.strip() for value in values}
        parts = {part for value in whole for part in (value, *parts_of(value))}
        spelt = {form for part in parts if len(part) >= _SHORTEST for form in spellings(part)}
        # A key's lines are encoded only together.
        lines = {line.strip() for value in parts if "\n" in value for line in value.splitlines()}
        encoded = {form for part in parts - lines for form in encodings(part)}
        self._long = {form for form in spelt if len(form) >= _SHORTEST_INSIDE}
        self._long |= {form for form in encoded if len(form) >= _PIECE}
        self._stumps = {form for form in spelt if len(form) > _STUMP}
        short = "|".join(map(re.escape, sorted(spelt - self._long, key=len, reverse=True)))
        # An escape such as \n or %3A ends a word too.
        self._short = short and re.compile(rf"(?:(?<!\w)|(?<=\\\w)|(?<=%\w\w))(?:{short})(?!\w)")
        self._phrases = {phrase for part in parts for phrase in phrases(part)}
        self._pieces = {
            piece
            for part in parts
            for token in random_tokens(part)
            for at in range(len(token) - _PIECE + 1)
            if switches(piece := token[at : at + _PIECE])
        }

    def spans(self, text: str) -> Iterator[_Span]:
        for form in self._long:
            yield from _find(form, text) if form in text else ()
        if self._short:
            yield from (found.span() for found in self._short.finditer(text))
        for words in self._phrases:
            if all(word in text for word in words):
                wrapped = _GAP.join(map(re.escape, words))
                yield from (found.span() for found in re.finditer(wrapped, text))
        for token in filter(switches, set(TOKEN.findall(text))) if self._pieces else ():
            pieces = {token[at : at + _PIECE] for at in range(len(token) - _PIECE + 1)}
            for piece in pieces & self._pieces:
                yield from _find(piece, text)
        cuts = [cut.span() for cut in _ELLIPSIS.finditer(text)] if self._stumps else []
        for form in self._stumps if cuts else ():
            yield from _around(cuts, form, text)


def _find(word: str, text: str) -> Iterator[_Span]:
    start = -1
    while (start := text.find(word, start + 1)) >= 0:
        yield start, start + len(word)


def _around(cuts: list[_Span], secret: str, text: str) -> Iterator[_Span]:
    """What is left of it where a framework has cut out its middle or its end."""
    for start, _ in _find(secret[:_STUMP], text):
        following = bisect_left(cuts, (start + _STUMP,))
        for end, _ in cuts[following : following + 1]:
            if end - start < len(secret) and secret.startswith(text[start:end]):
                yield start, end
    for _, end in _find(secret[-_STUMP:], text):
        following = bisect_left(cuts, (end - _STUMP,))
        for _, start in cuts[max(following - 1, 0) : following]:
            if _STUMP <= end - start < len(secret) and secret.endswith(text[start:end]):
                yield start, end


def _merged(spans: Iterable[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _masked(text: str, spans: Iterable[_Span]) -> str:
    """The text with a mask for each span.

    Everything is found first: masking one secret could hide a longer one around it.
    """
    kept, done = [], 0
    for start, end in _merged(spans):
        kept += [text[done:start], MASK]
        done = end
    return "".join([*kept, text[done:]])
