"""What a fix does to the test's code: which sites it keeps, and what stands in for the others."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.teeth.outline import Outline, function_of, pair_up, reached
from flakewarden.checks.teeth.sites import Site
from flakewarden.checks.teeth.trail import Link, Trail, positions, trail_of

_MOST_TRAILS = 3
_TWO_NAMES = re.compile(r"([^\W\d]\w*) == (?!\1$)[^\W\d]\w*")


@dataclass(frozen=True)
class Version:
    """The test on one commit."""

    test: str
    files: Sequence[str]  # those that may hold it
    first: Sequence[str]  # the files of the tests that run before it
    support: Collection[str]  # those that may hold its helpers
    read: Callable[[str], bytes | None]
    mentioning: Callable[[set[str]], list[str]]  # those of `support` that have one of the words


class Change:
    def __init__(self, parent: Version, fix: Version, failures: Sequence[Failure]) -> None:
        self.parent, self.fix = Outline(parent.read), Outline(fix.read)
        self._tests = parent.test, fix.test
        self.files = fix.files
        texts = dict.fromkeys(failure.text for failure in failures)
        named = {path for text in texts for path, _ in positions(text, parent.support)}
        for outline, version in ((self.parent, parent), (self.fix, fix)):
            outline.add([*version.files, *sorted(named), *version.first])
        self.was, self.own = self.parent.of_test(parent.test), self.fix.of_test(fix.test)
        # An error outside tests is a fixture's or a hook's, which a fix is free to handle.
        self.is_outside = is_outside(parent.test)
        own = None if not self.was and not self.is_outside else self.was
        found = [(trail_of(one, self.parent, own), one.test) for one in failures]
        # The test's cases that failed in each of its statements.
        self.cases: dict[Link, set[str]] = {}
        for trail, case in found:
            if trail and case != parent.test:
                self.cases.setdefault(trail.outer, set()).add(case)
        distinct = dict.fromkeys(trail for trail, _ in found if trail)
        trails = (trail for one in distinct for trail in self._into_helper(one, parent))
        self.trails: list[Trail] = [*trails][:_MOST_TRAILS]
        self.fix.add(self.parent.sources)

        kept = set(self._pair_up().values())
        self.fix.add_helpers([s for s in self.fix.sites if s not in kept], fix.mentioning)
        self.parent.add(self.fix.sources)
        self.kept = self._pair_up()

    def _into_helper(self, trail: Trail, parent: Version) -> list[Trail]:
        """A helper may leave itself out of the failure, as Go's do. Any of its checks may be it."""
        callee = trail.outer[0].callee
        if trail.inner or not callee:
            return [trail]
        self.parent.add_helpers(trail.outer, parent.mentioning)
        own = (site for site in self.parent.sites if site.function[-1:] == (callee,))
        checks = [site for site in own if site.kind == "check" and site.sure]
        links = dict.fromkeys(tuple(s for s in checks if s.lines == one.lines) for one in checks)
        return [Trail(trail.outer, link, trail.error) for link in reversed(links)] or [trail]

    def _pair_up(self) -> dict[Site, Site]:
        old, new = map(TestId.parse, self._tests)
        renamed = dict(zip(old.path[::-1], new.path[::-1], strict=False))
        if self.was and self.own:
            renamed[self.was[0].path] = self.own[0].path
        return pair_up(self.parent, self.fix, renamed)

    @cached_property
    def new(self) -> list[Site]:
        kept = set(self.kept.values())
        return [site for site in self.fix.sites if site not in kept]

    def is_edited(self, site: Site) -> bool:
        """Whether the fix changes the function of one of the parent's sites."""
        old = [one for one in self.parent.sites if function_of(one) == function_of(site)]
        now = {function_of(self.kept[one]) for one in old if one in self.kept}
        return any(one not in self.kept for one in old) or any(
            function_of(one) in now for one in self.new
        )

    def same_as(self, link: Link) -> list[Site]:
        """The fix's sites with the form of the parent's, in their place or moved."""
        forms = {site.form for site in link}
        moved = [site for site in self.in_reach(self.new, link) if site.form in forms]
        return [self.kept[site] for site in link if site in self.kept] + moved

    def is_handed(self, old: Site, check: Site) -> bool:
        """Whether the two sides of an equality now go, as they were, to a helper that has it."""
        is_equality = " == " in old.form and _TWO_NAMES.fullmatch(check.form)
        if not is_equality or check.negated != old.negated or not check.sure:
            return False
        helper = check.function[-1]
        steps = [s for s in self.was if s.kind == "step" and s not in self.kept]
        for call in (site for site in self.own if site in self.new and helper in site.words):
            given, words = call.words - {helper, "t"}, old.words
            for step in steps:  # a variable may have given way to its value
                if len(name := step.words - given) == 1 and name <= words:
                    words = (words | step.words) - name
            if given == words:
                return True
        return False

    def in_reach(self, sites: Iterable[Site], link: Link) -> list[Site]:
        """Those that are this test's doing, and not that of another test in its file."""
        if not self.own:
            return list(sites)
        near = {*self.own, *reached(self.own, self.fix.sites)}
        return [s for s in sites if s in near or function_of(s) == function_of(link[0])]

    def stand_ins(self, link: Link, ran: Collection[Site]) -> list[Site]:
        """What ran on the fix that is new, or that something new calls. The most alike is first."""
        new = self.in_reach((site for site in self.new if site in ran and site.words), link)
        old = link[0]
        # What a check was about is no helper, though it may have checks of its own.
        subject = old.words if old.kind == "check" and not old.callee else frozenset()
        helpers = [s for s in ran if s.function and s.function[-1] not in subject]
        defined = {site.function[-1] for site in self.fix.sites if site.function}
        found = dict.fromkeys([*new, *reached(new, helpers)][::-1])
        # A call is no check for its name's sake, where its body can be seen.
        return sorted(
            (site for site in found if site.callee not in defined or old.kind == "step"),
            key=lambda site: -likeness(site, link),
        )


def likeness(site: Site, link: Link) -> float:
    words = frozenset().union(*(one.words for one in link))
    return len(site.words & words) / max(len(site.words | words), 1)
