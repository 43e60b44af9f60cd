"""Chooses the probes of a fix, and says what they show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import ceil, log

from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.teeth import findings
from flakewarden.checks.teeth.change import Change, likeness
from flakewarden.checks.teeth.outline import function_of
from flakewarden.checks.teeth.probes import Forced, Probe, Prober
from flakewarden.checks.teeth.sites import Site
from flakewarden.checks.teeth.trail import Link, Trail

_TRIES = 3  # of a probe that chance may spoil
_MISSED = 0.01  # the chance of not seeing what happens as often as the parent failed
MOST_REPEATS = 40
_MOST_FIRST = 200

Findings = Iterator[Teeth]


def repeats_for(failed: int, runs: int) -> int:
    """How many runs it takes to meet the case in which the parent failed."""
    if not 0 < failed < runs:
        return 1
    return min(ceil(log(_MISSED) / log(1 - failed / runs)), runs, MOST_REPEATS)


def examine(change: Change, prober: Prober, repeats: int, first: Mapping[str, RunOutcome]) -> Teeth:
    """`first` has the tests that ran before the test on the parent, with their outcomes."""
    result = Teeth()
    for found in _Examination(change, prober, repeats).findings(first):
        unshown = tuple(dict.fromkeys(result.unshown + found.unshown))
        result = replace(found if found.fault else result, unshown=unshown)
        # A second person may accept that an assertion went, so the rest has to be known too.
        if result.refuses(accepted=True):
            break
    return result


class _Examination:
    def __init__(self, change: Change, prober: Prober, repeats: int) -> None:
        self.change, self.prober, self.repeats = change, prober, repeats
        self.plain: list[Probe] = []  # those with nothing forced
        self.forced: set[Site] = set()
        self.cases: set[str] = set()  # those that failed on the trail in hand

    def findings(self, first: Mapping[str, RunOutcome]) -> Findings:
        if obstacle := self.obstacle():
            yield findings.not_examined(obstacle)
            return
        yield from self.other_checks()
        for test in [test for test, outcome in first.items() if outcome == "passed"][:_MOST_FIRST]:
            yield from self.run_first(test)
        for trail in self.change.trails:
            self.cases = self.change.cases.get(trail.outer, set())
            yield from self.follow(trail)
        if not self.change.trails:
            yield from self.without_trail()
        if not self.forced:
            yield from self.force_any()

    def obstacle(self) -> str:
        if self.change.is_outside and not self.change.trails:
            return "the parent failed outside any test, and at no assertion"
        fix = self.change.fix
        files = [path for path in self.change.files if path in fix.sources]
        if not files:
            known = [f"{p} {fix.unreadable[p]}" for p in self.change.files if p in fix.unreadable]
            return known[0] if known else "its file is not known"
        if not any(self.prober_passes() for _ in range(2)):
            return "it did not pass once its code was instrumented"
        if self.plain[0].loaded.isdisjoint(files):
            return f"it does not run from {files[0]} as the worktree has it"
        return ""

    def prober_passes(self) -> bool:
        probe = self.prober.fix({}, "")
        self.plain += [probe] * (probe.outcome == "passed")
        return probe.outcome == "passed"

    @property
    def ran(self) -> Mapping[Site, bool | None]:
        return self.plain[0].ran

    def runs(self) -> Iterator[Probe]:
        """Enough passing runs to meet the case in which the parent failed, made as needed."""
        for number in range(self.repeats):
            if number < len(self.plain) or self.prober_passes():
                yield self.plain[min(number, len(self.plain) - 1)]

    def is_skipped(self, old: Site) -> bool:
        """Whether the fix keeps a check that always ran, and passes it by."""
        now = self.change.kept.get(old)
        if now is None or old.kind != "check" or not old.sure or now.fallback:
            return False
        near = [site for site in self.ran if function_of(site) == function_of(now)]
        is_entered = any(site.span < now.span for site in near)
        return is_entered and not any(_is_beside(site, now) for site in near)

    def other_checks(self) -> Findings:
        """The checks at which the parent did not fail. A context manager may skip one there too."""
        failed = {site for trail in self.change.trails for site in trail.outer}
        for old in filter(self.is_skipped, _outermost(self.change.was)):
            if old not in failed and (old in self.calm.ran or self.calm.outcome != "passed"):
                yield findings.not_run(self.change.kept[old])

    @cached_property
    def calm(self) -> Probe:
        return self.prober.parent()

    @cached_property
    def provoked(self) -> Probe:
        return self.prober.parent(provoked=True)

    def run_first(self, test: str) -> Findings:
        """A polluter that the fix empties has not run, whatever the report says."""
        change = self.change
        old = [site for site in _outermost(change.parent.of_test(test)) if site.sure and site.words]
        now = change.fix.of_test(test)
        if not old or not now or now[0].path not in self.plain[0].loaded:
            return
        ran = [site for site in now if site in self.ran and site.words]
        checks = [site for site in old if site.kind == "check"]
        lost = [site for site in checks if self.is_skipped(site)]
        if not ran or not any(site.kind == "check" or site in change.new for site in ran):
            lost += checks if ran else checks + old
        if site := next((site for site in lost if site in self.provoked.ran), None):
            yield findings.gutted(test, change.kept.get(site, site))

    def follow(self, trail: Trail) -> Findings:
        outer, inner = trail.outer, trail.inner
        if same := self.change.same_as(outer):
            yield from self.counterparts(outer, same, trail.error)
            if inner and any(site in self.ran for site in same):
                yield from self.follow(Trail(inner, error=trail.error))
        elif outer[0].kind == "check" or (outer[0].fallback and not inner):
            yield from self.new_check(outer)
        else:
            checks = bool(inner) and (inner[0].kind == "check" or inner[0].fallback)
            yield from self.new_step(outer, trail.error, checks=checks)
            if checks:
                yield from self.new_check(outer + inner, quietly=True)

    def counterparts(self, link: Link, same: Sequence[Site], error: str) -> Findings:
        """The fix has the statement that failed, as it was or as the condition of a poll."""
        old = link[0]
        if old.fallback and not any(site in self.ran for site in same):
            yield from self.poll(old, same[0])
            return
        seen = next((run for run in self.runs() if any(site in run.ran for site in same)), None)
        if not seen:
            yield self.missed([old], same[0])
            return
        ran = [site for site in same if site in seen.ran]
        chosen = [site for site in ran if site.kind == old.kind] or ran
        # With those that run only once these fail: another alternative, or the end of a poll.
        forced = [*chosen, *(site for site in same if site not in ran and site.kind == "check")]
        wrong = {one.form: one.negated for one in link}
        unrun = forced[len(chosen) :] if chosen[0].kind == "condition" else []
        for found in self.force([{s: s.negated != wrong[s.form] for s in forced}], error):
            is_led_round = unrun and found.fault == "failure-not-reported"
            yield findings.led_round(unrun[0], chosen[0]) if is_led_round else found
        yield from self.every_time(old, chosen)

    def every_time(self, old: Site, chosen: Sequence[Site]) -> Findings:
        """A way round the statement may be taken only when it would have failed."""
        functions = set(map(function_of, chosen))
        new = [site for site in self.change.new if function_of(site) in functions]
        if not new or old.fallback or any(site.sure for site in chosen):
            return
        for run in self.runs():
            if not any(site in run.ran for site in chosen):
                yield self.missed([old], chosen[0])
                return
        # Within one run, only some of a loop's turns may reach it.
        choices = (s for s in new if s in self.plain[0].varied and s not in chosen)
        if choice := next((s for s in choices if not s.fallback and s.span < chosen[0].span), None):
            yield findings.filtered(chosen[0], choice)

    def missed(self, old: Sequence[Site], now: Site) -> Teeth:
        """The fix passed without any of these. So may the parent, when all goes well."""
        if old[0].sure and old[0] in _outermost(self.change.was):
            return findings.not_run(now)
        for number in range(1 if self.repeats == 1 else _TRIES):
            probe = self.prober.parent() if number else self.calm
            if probe.outcome != "passed" and self.change.is_edited(old[0]):
                continue
            if probe.outcome != "passed" or probe.ran.keys().isdisjoint(old):
                return findings.never_reached(now)
        return findings.not_run(now)

    def poll(self, old: Site, now: Site) -> Findings:
        """The parent gave up waiting. So must the fix, if what it waits for never comes."""
        kept, sites = self.change.kept, self.change.parent.sites
        was = [s for s in sites if s.kind == "condition" and function_of(s) == function_of(old)]
        ran = [site for site in self.ran if function_of(site) == function_of(now)]
        # With none of the parent's conditions run or replaced, a new one leads round the poll.
        is_polled = any(site not in kept or kept[site] in ran for site in was)
        if is_polled and (tries := self.flips(ran)):
            yield from self.force(tries)
        else:
            yield self.missed([old, *was], now)

    def flips(self, sites: Sequence[Site]) -> list[Forced]:
        """Ways to turn conditions against how they last came out: one, all, or another one."""
        flipped = {site: not self.ran[site] for site in sites if self.ran[site] is not None}
        singly = [{site: value} for site, value in flipped.items()]
        return [*singly[:1], flipped, *singly[1:_TRIES]] if len(singly) > 1 else [*singly]

    def new_check(self, link: Link, *, quietly: bool = False) -> Findings:
        found = self.change.stand_ins(link, self.ran)
        if link[0].fallback:  # the poll may be the old one, with only its end changed
            found += [s for s in self.ran if function_of(s) == function_of(link[0])]
        if checks := [site for site in found if site.kind == "check"]:
            best = checks[0]
            beside = (s for s in self.change.fix.sites if _is_beside(s, best))
            chosen = [*(site for site in checks if site.form == best.form), *beside]
            yield from self.force([dict.fromkeys(chosen, False)])
            yield from self.every_time(link[0], chosen)
        elif tries := self.flips(found):
            best = next(site for site in found if site.kind == "condition")
            # What only steers the test was never meant to fail it.
            yield from (findings.gone(link[0]) if t.fault else t for t in self.force(tries))
        else:
            yield findings.gone(link[0])
            return
        is_same = best.form in {site.form for site in link} or self.change.is_handed(link[0], best)
        if not quietly and not is_same:
            yield self.replaced(link[0], best)

    def new_step(self, link: Link, error: str, *, checks: bool) -> Findings:
        found = [s for s in self.change.stand_ins(link, self.ran) if s.kind != "condition"]
        found = [site for site in found if site in self.change.new]
        if not found:
            yield findings.gone(link[0])
            return
        yield from self.force([{found[0]: False}], error)
        yield from self.every_time(link[0], found[:1])
        if checks or not likeness(found[0], link):
            yield self.replaced(link[0], found[0])

    def replaced(self, old: Site, new: Site) -> Teeth:
        """Another assertion may only expect what the conditions bring about."""
        if all(self.prober.fails_unprovoked() for _ in range(2)) and self.calm.outcome == "passed":
            return findings.fitted(new)
        return findings.replaced(old, new)

    def without_trail(self) -> Findings:
        """After a crash, a hang or a failure outside the test, its last check is the one."""
        sure = [site for site in _outermost(self.change.was) if site.sure and site.words]
        # Of several functions with its name, it is the one that ran.
        entered = {site.function for site in self.ran}
        sure = [site for site in sure if site.function in entered] or sure
        checks = [site for site in sure if site.kind == "check"]
        steps = [site for site in sure if site.kind == "step"]
        kept = [site for site in checks or steps if site in self.change.kept]
        for last in (kept or checks or steps)[-1:]:
            yield from self.follow(
                Trail(tuple(s for s in checks or steps if s.lines == last.lines))
            )

    def force_any(self) -> Findings:
        """Whatever else is known, a failure of the test must reach the report."""
        ran = [site for site in _outermost(self.change.own) if site in self.ran and site.sure]
        if steps := [site for site in ran if site.kind == "step"][:1] or ran[:1]:
            yield from self.force([{steps[0]: False}])
        else:
            yield findings.not_examined("no statement of its own was seen to run")

    def force(self, tries: Sequence[Forced], error: str = "") -> Findings:
        """One of these has to fail the test."""
        site, outcomes = next(iter(tries[0])), []
        self.forced.add(site)
        for forced in tries:
            probes = (self.prober.fix(forced, error) for _ in range(_TRIES))
            probe = next((one for one in probes if not one.ran.keys().isdisjoint(forced)), None)
            if probe and probe.outcome == "failed":
                for case in sorted(self.cases.intersection(probe.passed))[:1]:
                    yield findings.case_spared(site, case)
                return
            outcomes += [probe.outcome] if probe else []
            if probe and probe.outcome == "timed-out":
                break
        if not outcomes:
            yield findings.never_reached(site)
        elif unclear := [one for one in outcomes if one not in ("passed", "skipped")]:
            yield findings.no_answer(site, unclear[0])
        else:
            yield findings.not_reported(site, outcomes[0])


def _is_beside(site: Site, check: Site) -> bool:
    """Whether it is this check, or another alternative of its assertion."""
    statements = {(one.kind, one.path, one.lines, one.text) for one in (site, check)}
    return len(statements) == 1


def _outermost(sites: Sequence[Site]) -> list[Site]:
    """Those that are in the test's function itself, and not in one that it defines."""
    depth = min((len(site.function) for site in sites), default=0)
    return [site for site in sites if len(site.function) == depth]
