"""Probes that show whether the test, on the fix, can still fail."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.harness.errors import SetUpFailed
from flakewarden.bot.runner.harness.harness import Harness
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.jobs.reproduce.pair import Stand
from flakewarden.checks.attempts import Evidence, SideRun
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.identity.ids import TestId, containers_of
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.teeth import examination, findings
from flakewarden.checks.teeth.change import Change, Version
from flakewarden.checks.teeth.languages import instrumenter_for
from flakewarden.checks.teeth.outline import Outline, is_support, near_first
from flakewarden.checks.teeth.probes import Forced, Probe, read_probe, write_forced
from flakewarden.checks.teeth.sites import ERROR, FORCED, RAN

# A poll that is forced never to succeed waits out its deadline, and may have none.
_POLL_SECONDS = 90
_MOST_SEARCHED = 100  # files


def examine(
    harness: Harness,
    checkout: Checkout,
    parent: Stand,
    fix: Stand,
    failures: Sequence[Failure],
    keep: Callable[[Evidence], str],
    runs: Sequence[SideRun],
) -> Teeth:
    """Probes a fix that has met the bar, in these `runs`.

    `failures` are the parent's, at the locations that met it. `keep` stores a probe's evidence.
    """
    order = harness.usual_order(parent.trial)
    first = order.first if order else {}
    added = fix.tree.files.keys() - parent.tree.files.keys()
    paths = parent.tree.files.keys() | added
    support = {p for p in paths if (is_support(p) or p in added) and instrumenter_for(p)}
    old, new = (
        _version(checkout, stand, failures, [*first], added, support & stand.tree.files.keys())
        for stand in (parent, fix)
    )
    change = Change(old, new, failures)
    prober = _Prober(harness, change, parent, fix, runs, keep)
    outcomes = [run.outcome for run in runs if run.side == "parent"]
    repeats = examination.repeats_for(outcomes.count("failed"), len(outcomes))
    teeth = examination.examine(change, prober, repeats, first)
    conditions, unshown = fix.trial.conditions, list(teeth.unshown)
    if (conditions.preload or "").lower().endswith(".so"):
        unshown.append(findings.LIBRARY_SHIM)
    if conditions.twice and order and order.times < 2 * conditions.copies:
        unshown.append(findings.UNCOUNTED)
    return replace(teeth, unshown=tuple(unshown), probes=tuple(dict.fromkeys(prober.evidence)))


def _version(
    checkout: Checkout,
    stand: Stand,
    failures: Sequence[Failure],
    first: Sequence[str],
    added: set[str],
    support: set[str],
) -> Version:
    tree, name = stand.tree, TestId.parse(stand.trial.test)

    @cache
    def read(path: str) -> bytes | None:
        # From the worktree, since the parent may run a copy of a file that the fix adds.
        file = tree.root / path
        is_own = file.resolve() == file and file.is_file()
        return file.read_bytes() if is_own and (path in tree.files or path in added) else None

    def mentioning(words: set[str], near: str) -> list[str]:
        patterns = (flag for word in sorted(words) for flag in ("-e", word))
        with suppress(GitFailed):  # as when it finds nothing
            found = checkout.git("grep", "-lzwF", *patterns, tree.commit, "--").split("\0")
            paths = support.intersection(path.partition(":")[2] for path in found)
            return near_first(paths, near)[:_MOST_SEARCHED]
        return []

    harness_knows = [*stand.trial.files, name.container, *(one.file or "" for one in failures)]
    files = [path for path in dict.fromkeys(harness_knows) if path and read(path) is not None]
    files = files or mentioning({name.title}, "")
    near = files[0] if files else ""
    others = containers_of(first)
    before = [path for path in others if path in tree.files]
    if first and not before:  # their names start with no file
        before = mentioning({TestId.parse(test).title for test in first[:_MOST_SEARCHED]}, near)
    return Version(str(name), files, before, support, read, lambda words: mentioning(words, near))


def _calm(trial: Trial) -> Trial:
    conditions = replace(trial.conditions, after=(), twice=False, preload=None, load=0, copies=1)
    return replace(trial, conditions=conditions, shim=None)


class _Prober:
    def __init__(
        self,
        harness: Harness,
        change: Change,
        parent: Stand,
        fix: Stand,
        runs: Sequence[SideRun],
        keep: Callable[[Evidence], str],
    ) -> None:
        self._harness, self._change, self._keep = harness, change, keep
        self._parent, self._fix = parent, fix
        self._folder = Path(tempfile.mkdtemp(prefix="", dir=harness.folder))
        self._trees: dict[Outline, Worktree | None] = {}
        self.evidence: list[str] = []
        # A pair's number gives its order, if the suite is shuffled.
        outcomes = [run.outcome for run in runs if run.side == "parent"]
        self._failing = cycle([n for n, one in enumerate(outcomes) if one == "failed"] or [0])
        self._passing = next((n for n, one in enumerate(outcomes) if one == "passed"), 0)
        slowest = max((run.milliseconds for run in runs if run.side == "fix"), default=0)
        self._patience = _POLL_SECONDS + 3 * slowest // 1000

    def fix(self, forced: Forced, error: str) -> Probe:
        trial = replace(self._fix.trial, number=next(self._failing))
        if forced and self._patience < trial.conditions.timeout:
            trial = replace(trial, conditions=replace(trial.conditions, timeout=self._patience))
        return self._probe(self._change.fix, self._fix.tree, trial, forced, error)

    def fails_unprovoked(self) -> bool:
        trial = replace(self._fix.trial, number=self._passing)
        if (calm := _calm(trial)) == trial:
            return False
        return self._probe(self._change.fix, self._fix.tree, calm, {}, "").outcome == "failed"

    def parent(self, *, provoked: bool = False) -> Probe:
        trial = replace(self._parent.trial, number=self._passing)
        trial = trial if provoked else _calm(trial)
        return self._probe(self._change.parent, self._parent.tree, trial, {}, "")

    def _probe(
        self, outline: Outline, tree: Worktree, trial: Trial, forced: Forced, error: str
    ) -> Probe:
        (self._folder / FORCED).write_text(write_forced(forced, outline.sites), "utf-8")
        (self._folder / ERROR).write_text(error, "utf-8")
        if outline in self._trees:
            return self._run(outline, trial)
        try:
            files = outline.instrumented(str(self._folder))
        except Exception:  # a gap in our instrumenter is no fault of the fix
            self._trees[outline] = None
            return self._run(outline, trial)
        self._instrument(outline, tree, files, self._harness.rewrite)
        probe = self._run(outline, trial)
        if probe.outcome == "passed" and not probe.loaded and self._harness.has_set_up:
            # It may be the set-up that compiles the tests.
            self._instrument(outline, tree, files, self._set_up_anew)
            return self._run(outline, trial)
        return probe

    def _set_up_anew(self, tree: Worktree, files: Mapping[str, bytes]) -> Worktree:
        return self._harness.prepare(tree.commit, files)

    def _instrument(
        self,
        outline: Outline,
        tree: Worktree,
        files: Mapping[str, bytes],
        how: Callable[[Worktree, Mapping[str, bytes]], Worktree],
    ) -> None:
        try:
            self._trees[outline] = how(tree, files)
        except SetUpFailed as error:
            self._trees[outline] = None
            self.evidence.append(self._keep(Evidence(output=error.output)))

    def _run(self, outline: Outline, trial: Trial) -> Probe:
        if (tree := self._trees[outline]) is None:
            return read_probe("absent", "", ())
        (self._folder / RAN).write_bytes(b"")
        seen = self._harness.run(tree, trial)
        if seen.outcome == "cancelled":
            raise Cancelled
        self.evidence.append(self._keep(seen.evidence))
        notes = (self._folder / RAN).read_text("utf-8", "replace")
        passed = {test for test, outcome in seen.reported.items() if outcome == "passed"}
        return read_probe(seen.outcome, notes, outline.sites, passed)
