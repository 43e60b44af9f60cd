"""Flakewarden's own patches: each by itself, and then one on top of another."""

import time
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice, tee

from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.jobs.diagnose import diagnose
from flakewarden.bot.runner.jobs.fix.proposal import Breaks, NotEnough, Pollutes, Refused
from flakewarden.bot.runner.jobs.fix.trials import Trials
from flakewarden.bot.runner.jobs.fix.tries import Tries
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.candidate import Candidate, Sources, WouldHide
from flakewarden.checks.repairs.next_steps import (
    by_itself,
    joined,
    leaning_on_the_leak,
    with_more_setters,
)
from flakewarden.checks.repairs.repair import Patch
from flakewarden.checks.repository.git import read_file

_MOST_CAUSES = 3  # that one patch is written for
_MOST_LEANING = 3  # other tests that one patch sets up
_MOST_BASES, _MOST_SET_UPS = 2, 3  # patches to build on, and set-ups to try from one setter
_NOTHING = Candidate("", {})

_Tried = list[tuple[Candidate, Refused]]


class OwnPatches:
    """The search for a patch of ours. It begins none after `seconds`, and then `is_late`."""

    def __init__(self, tries: Tries, trials: Trials, seconds: int) -> None:
        self._tries, self._trials, self._deadline = tries, trials, time.monotonic() + seconds
        self.is_late = False

    def choose(self) -> Patch | None:
        tried: _Tried = []
        if patch := self._for_its_causes(tried):
            return patch
        breaking = [(one, why) for one, why in tried if isinstance(why, Breaks)]
        breaking.sort(key=lambda pair: len(pair[1].tests))
        patches = (self._with_their_set_ups(*pair) for pair in breaking[:_MOST_BASES])
        return next(filter(None, patches), None)

    def _for_its_causes(self, tried: _Tried) -> Patch | None:
        """Where a patch leaves the test with another cause, a patch for that one is added to it."""
        found, so_far = self._tries.diagnosis, _NOTHING
        for causes in range(1, _MOST_CAUSES + 1):
            self.is_late, earlier = found.ended == "out-of-time", len(tried)
            if patch := self._on_top_of(so_far, found, tried):
                return patch
            halfway = [
                (one, why) for one, why in tried[earlier:] if isinstance(why, NotEnough | Pollutes)
            ]
            if not halfway or causes == _MOST_CAUSES or self._has_no_time():
                break
            # One that only pollutes has passed every other trial.
            so_far, rest = min(halfway, key=lambda one: isinstance(one[1], NotEnough))
            found = self._what_is_left(so_far, rest)
            if causes == 1 and (wider := with_more_setters(self._tries.diagnosis, found)):
                # One set-up reads better than a second on top of the first.
                found, so_far = wider, _NOTHING
        return None

    def _on_top_of(self, so_far: Candidate, found: Diagnosis, tried: _Tried) -> Patch | None:
        """A further patch may cure the earlier causes too, and then stands alone."""
        written, again = tee(self._candidates(found))
        patch = self._first_to_pass(self._best_first(map(partial(joined, so_far), written)), tried)
        if not patch or not so_far.files:
            return patch
        chosen = {**so_far.files, **{path: text.encode() for path, text in patch.files.items()}}
        last = next((one for one in again if joined(so_far, one).files == chosen), _NOTHING)
        alone = by_itself(so_far, last, self._sources(self._tries.diagnosis.commit))
        return self._first_to_pass(filter(None, [alone]), []) or patch

    def _what_is_left(self, so_far: Candidate, rest: NotEnough | Pollutes) -> Diagnosis:
        tries = self._tries
        test = rest.test if isinstance(rest, Pollutes) else tries.diagnosis.test
        self._trials.close()
        tries.progress.say(f"Looking for the cause that is left after: {so_far.summary}")
        request = replace(tries.request, test=test, commit=rest.commit)
        left = max(round(self._deadline - time.monotonic()), 1)
        found = diagnose(request, tries.checkout, tries.progress, budget=left)
        if tries.progress.stop.is_set():
            raise Cancelled
        return found

    def _with_their_set_ups(self, so_far: Candidate, rest: Breaks) -> Patch | None:
        """The few tests that it breaks may have leaned on the leak, and each gets its set-up."""
        summary = f"{so_far.summary}, and set up what leaned on it"
        while len(rest.tests) <= _MOST_LEANING:
            guesses = leaning_on_the_leak(self._tries.diagnosis, rest.tests[0], rest.commit)
            for one in (
                one for it in guesses for one in islice(self._candidates(it), _MOST_SET_UPS)
            ):
                both, tried = replace(joined(so_far, one), summary=summary), _Tried()
                if (patch := self._first_to_pass([both], tried)) or not tried:
                    return patch
                if isinstance(why := tried[0][1], Breaks) and {*why.tests} < {*rest.tests}:
                    so_far, rest = both, why
                    break
            else:
                break
        return None

    def _first_to_pass(self, written: Iterable[Candidate], tried: _Tried) -> Patch | None:
        """The first patch that passes the trials. Those that are refused are added to `tried`."""
        for candidate in written:
            if self._tries.refusals and self._has_no_time():
                break
            try:
                return self._tries.judge(self._trials, candidate.summary, candidate.files)
            except Refused as refused:
                self._tries.note(candidate.summary, refused)
                tried.append((candidate, refused))
        return None

    def _has_no_time(self) -> bool:
        is_over = time.monotonic() > self._deadline
        self.is_late |= is_over
        return is_over

    def _sources(self, commit: str) -> Sources:
        checkout = self._tries.checkout
        return Sources(checkout.files(commit, ""), cache(partial(read_file, checkout, commit)))

    def _candidates(self, found: Diagnosis) -> Iterator[Candidate]:
        sources, note = self._sources(found.commit), self._tries.note
        try:
            yield from candidates(found, sources) if found.mechanism else ()
        except WouldHide as reason:
            note(reason.summary, Refused("no-teeth", str(reason)))
        except Exception as error:  # a gap in a writer must not cost the diagnosis
            said = f"Flakewarden could not write it: {error!r}."
            note("The next patch", Refused("cannot-run", said, traceback.format_exc()))

    def _best_first(self, written: Iterable[Candidate]) -> Iterator[Candidate]:
        """A victim that also pollutes itself is better served by a patch that cures both."""
        tries, later = self._tries, list[Candidate]()
        halfway = (time.monotonic() + self._deadline) / 2  # the rest is for the trials themselves
        for one in written:
            is_late = time.monotonic() > halfway
            if tries.diagnosis.fails_twice and (is_late or tries.fails_twice(self._trials, one)):
                later.append(one)
            else:
                yield one
        yield from later
