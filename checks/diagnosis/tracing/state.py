"""Traces a lead to the state that one test leaves and another, or its own second run, finds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import dropwhile, takewhile

from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.model import OF_STATE
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.rates import runs_to_see_a_failure
from flakewarden.checks.diagnosis.tracing.state_answer import Answer, Change, orders, read_answer
from flakewarden.checks.diagnosis.tracing.state_clues import with_neighbours
from flakewarden.checks.diagnosis.tracing.state_narrowing import Effect, narrow
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.runs.abilities import Ability

# How often a test that fails only at times may pass so many runs by luck.
_LUCK_IN_SEARCH, _LUCK_IN_PROOF = 1 / 20, 1 / 500
_MOST_REPEATS = 40


def trace_state(experiment: Experiment, probes: Probes, lead: Lead) -> Lead:
    if Ability.TRACE_STATE not in probes.abilities or lead.mechanism not in OF_STATE:
        return lead
    if lead.probe.conditions.order_seed is not None:
        return lead  # each run has another order, and so other changes
    with suppress(Stopped):
        for changes in _findings(experiment, lead):
            remarks = (one.remark for one in changes if one.remark)
            evidence = (*lead.evidence, _sentence(lead, changes), *remarks)
            return replace(lead, culprits=tuple(map(_culprit, changes)), evidence=evidence)
    return lead


def _findings(experiment: Experiment, lead: Lead) -> Iterator[list[Change]]:
    """What each stage shows, once fresh worlds have confirmed it."""
    stage, stages, forks = 0, 1, not lead.at_import
    while stage < stages:
        runs = _Runs(experiment, lead, stage, shortcut=forks and not 0 < stage == stages - 1)
        answer, is_faithful = runs.watch()
        changes = runs.guilty(answer) if is_faithful else []
        # Followed first, while the process that forks is still there.
        if changes and runs.confirm(changes := runs.followed(changes)):
            every = [one.clues for one in answer.changes.values()]
            yield [
                one.model_copy(update={"clues": with_neighbours(one.clues, every)})
                for one in changes
            ]
        if runs.shortcut and (changes or not (is_faithful or stage)):
            forks = False  # one has misled, so the same stage is tried without
        else:
            stage, stages = stage + 1, max(stages, answer.stages)


@dataclass(frozen=True)
class _Runs:
    """The runs of one stage, all in the order in which the state is left behind."""

    experiment: Experiment
    lead: Lead
    stage: int
    shortcut: bool

    def _run(self, undo: Sequence[str] = (), follow: Sequence[str] = ()) -> Seen:
        probe = self.lead.control if self.lead.leans else self.lead.probe
        name = f"{probe.name}, with its state {'undone' if undo else 'watched'}"
        trace = orders(self.stage, undo, follow, self.lead.at_import)
        return self.experiment.run_once(
            replace(probe, name=name, trace=trace, shortcut=self.shortcut)
        )

    def _effect(self, seen: Seen) -> Effect:
        if location_of(self.lead.failure) in map(location_of, seen.failures):
            return "turned" if self.lead.leans else "none"
        if seen.outcome == "passed":
            return "none" if self.lead.leans else "turned"
        return "other"

    def _repeats(self, luck: float) -> int:
        """How many runs it takes to see the lead's failure, but for so much luck."""
        rate = self.lead.count.failed / max(self.lead.count.runs, 1)
        if rate in (0, 1):
            return 1
        return min(runs_to_see_a_failure(1 - rate, luck), _MOST_REPEATS)

    def _until_it_fails(self, luck: float, undo: Sequence[str] = ()) -> Seen:
        for _ in range(self._repeats(luck)):
            if (seen := self._run(undo)).outcome != "passed":
                break
        return seen

    def watch(self) -> tuple[Answer, bool]:
        """What has changed, and whether watching alone left the outcome as it was."""
        seen = self._until_it_fails(_LUCK_IN_SEARCH)
        return read_answer(seen.traced), self._effect(seen) == "none"

    def guilty(self, answer: Answer) -> list[Change]:
        @cache
        def undo(ids: tuple[str, ...]) -> Effect:
            return self._effect(self._until_it_fails(_LUCK_IN_SEARCH, ids))

        def parts(whole: str | None) -> list[str]:
            return [one.id for one in answer.changes.values() if one.within == whole]

        needed = narrow(parts(None), undo)
        # A change has one whole, so this goes down a tree, and ends.
        while len(needed) == 1 and len(part := narrow(parts(needed[0]), undo)) == 1:
            needed = part
        return [answer.changes[one] for one in needed]

    def confirm(self, changes: Sequence[Change]) -> bool:
        fresh = replace(self, shortcut=False)
        seen = fresh._until_it_fails(_LUCK_IN_PROOF, [one.id for one in changes])
        return self._effect(seen) == "turned"

    def followed(self, changes: list[Change]) -> list[Change]:
        """The changes with their stacks."""
        found = read_answer(self._run(follow=[one.id for one in changes]).traced).changes
        return [found.get(one.id, one) for one in changes]


def _place(change: Change) -> Frame | None:
    """The last line in the file that set the change going, which is where a test would undo it."""
    # A decorator of the project's own may run before the test.
    name = TestId.parse(change.test or "").path[-1:]
    stack = [*dropwhile(lambda frame: (frame.function,) != name, change.stack)] or change.stack
    own = takewhile(lambda frame: frame.file == stack[0].file, stack)
    return [None, *own][-1]


def _culprit(change: Change) -> Culprit:
    place = _place(change)
    return Culprit(
        kind=change.kind,
        name=change.name,
        file=place and place.file,
        line=place and place.line,
        test=change.test,
        stack=change.stack,
        clues=change.clues,
    )


def _described(change: Change) -> str:
    said = f"the {'effect of' if change.kind == 'statement' else 'change to'} {change.name}"
    if not (place := _place(change)):
        return said
    said += f" at {place.file}:{place.line}"
    last = change.stack[-1]
    return said if last == place else f"{said} (by way of {last.file}:{last.line})"


def _sentence(lead: Lead, changes: Sequence[Change]) -> str:
    undone = " and ".join(map(_described, changes))
    if lead.leans:
        return f"It failed in the same way {lead.control.name} with only {undone} undone."
    return f"It passed {lead.probe.name} with only {undone} undone."
