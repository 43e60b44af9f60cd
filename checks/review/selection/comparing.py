"""Which tests ran before a patch, and are left out after it."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from flakewarden.checks.review.files import Version
from flakewarden.checks.review.model import MAX_MARKS, KnownTest
from flakewarden.checks.review.patch import ChangedFile, Patch
from flakewarden.checks.review.selection.model import Filter, Reach, Selection, Target
from flakewarden.checks.review.selection.sources import selections
from flakewarden.checks.review.settings import line_of


class LeftOut(NamedTuple):
    path: str
    line: int
    what: str  # as a message names it


class _Choice(NamedTuple):
    """What one selection does with one test."""

    file: ChangedFile
    selection: Selection
    hiding: list[Filter]


def newly_left_out(patch: Patch, tests: Iterable[KnownTest]) -> Iterator[tuple[LeftOut, KnownTest]]:
    """Each place at which the patch leaves one of these tests out."""

    @cache
    def made_by(file: ChangedFile, after: bool) -> list[Selection]:
        version: Version = file.after if after else file.before
        return [*islice(selections(file.path, file.kind, version), MAX_MARKS)]

    def choices(target: Target, *, after: bool) -> list[_Choice]:
        return [
            _Choice(file, each, each.hiding(target))
            for file in patch.files
            if not (file.only_moved or file.after.unread or file.before.unread)
            for each in made_by(file, after)
            if each.is_for(target)
        ]

    for test in tests:
        target = Target(test, patch.outline_at_head)
        before, after = choices(target, after=False), choices(target, after=True)
        for reach in _narrowed(before, after):
            if reach is not Reach.SETTING or not patch.adds(test):
                yield from ((place, test) for place in _places(reach, before, after))


def _narrowed(before: list[_Choice], after: list[_Choice]) -> Iterator[Reach]:
    """Counted over the whole patch, so that tests may move to another command or setting."""

    def counts(choices: list[_Choice], reach: Reach) -> tuple[int, int, int]:
        hidden = [bool(each.hiding) for each in choices if each.selection.reach is reach]
        asking = sum(not c.hiding and any(f.asks for f in c.selection.filters) for c in choices)
        return hidden.count(True), hidden.count(False), asking

    for reach in Reach:
        (hid, ran, asked), (hides, runs, asks) = counts(before, reach), counts(after, reach)
        if reach is Reach.COMMAND:
            is_narrowed = runs < ran
        else:
            is_narrowed = hides > hid and (reach is Reach.ALWAYS or asks <= asked)
        if is_narrowed:
            yield reach


def _places(reach: Reach, before: list[_Choice], after: list[_Choice]) -> Iterator[LeftOut]:
    old = [(each.file, f.option) for each in before for f in each.hiding]
    # A list of places that never held the test may be for other tests altogether.
    named = {(c.file, f.option) for c in before if not c.hiding for f in c.selection.filters}
    for file, selection, hiding in (each for each in after if each.selection.reach is reach):
        for each in hiding:
            if (file, each.option) in old:
                old.remove((file, each.option))
            elif not each.by_place or (file, each.option) in named:
                what = f"`{each.option}`" if each.option else "a narrower list of paths"
                yield LeftOut(file.path, each.line or _line(file, selection, each), what)


def _line(file: ChangedFile, selection: Selection, found: Filter) -> int:
    rest = file.after.text.split("\n", selection.line - 1)[-1]
    return selection.line - 1 + line_of(rest, found.option)
