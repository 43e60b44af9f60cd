"""Diagnoses a flake, and tries patches until one passes every trial."""

import time
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.errors import SetUpFailed, WrongCode
from flakewarden.bot.runner.harness.harness import redactor
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.diagnose import DEFAULT_BUDGET, diagnose
from flakewarden.bot.runner.jobs.fix.agent import agent_at_work
from flakewarden.bot.runner.jobs.fix.proposal import (
    Files,
    NotEnough,
    Pollutes,
    Proposal,
    Refused,
    propose,
)
from flakewarden.bot.runner.jobs.fix.suites import SuiteUnknown
from flakewarden.bot.runner.jobs.fix.trials import Trials
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.brief import write_brief
from flakewarden.checks.repairs.candidate import Candidate, Sources, WouldHide
from flakewarden.checks.repairs.repair import Outcome, Patch, Refusal, Repair
from flakewarden.checks.reports.clipping import clip
from flakewarden.checks.repository.git import UnknownCommit, read_file

MOST_FED_BACK = 3  # refusals
_MOST_CAUSES = 3  # that one patch is written for
_AGENT_BUDGETS = 3
_OUTPUT_CHARS = 4_000
_SUBJECT_CHARS = 200


def choose(
    request: JobRequest,
    checkout: Checkout,
    progress: Progress | None = None,
    *,
    locations: Collection[str] = (),
    budget: int = DEFAULT_BUDGET,
    agent: str | None = None,
    only_agent: bool = False,
) -> Repair:
    """Diagnoses the test, and chooses a patch for it. It spends no look.

    The search has the budget, candidates are begun for as long again, and then the `agent`, a
    shell command, has three times as much. The answer says how it ended.
    """
    progress = progress or Progress()
    diagnosis = diagnose(request, checkout, progress, locations=locations, budget=budget)
    if progress.stop.is_set():
        return Repair(diagnosis=diagnosis, outcome="cancelled", detail="It was cancelled.")
    if not diagnosis.mechanism:
        detail = "No mechanism was found, so there is nothing to aim a patch at."
        return Repair(diagnosis=diagnosis, outcome="no-mechanism", detail=detail)
    return _Choice(request, checkout, progress, diagnosis, budget).make(agent, only_agent)


class _Choice:
    def __init__(
        self,
        request: JobRequest,
        checkout: Checkout,
        progress: Progress,
        diagnosis: Diagnosis,
        budget: int,
    ) -> None:
        self._request, self._checkout, self._progress = request, checkout, progress
        self._diagnosis, self._budget = diagnosis, budget
        self._redactor = redactor(checkout, request.conditions)
        self._refusals: list[Refusal] = []
        self._is_late = False

    def make(self, agent: str | None, only_agent: bool) -> Repair:
        try:
            trials = Trials(self._request, self._checkout, self._progress, self._diagnosis)
            with closing(trials):
                patch = None if only_agent else self._own(trials)
                if agent and not patch:
                    patch = self._agents(agent, trials)
        except Cancelled:
            return self._answer("cancelled", "It was cancelled.")
        except SuiteUnknown as error:
            return self._answer("suite-unknown", str(error), error.output)
        except SetUpFailed as error:
            return self._answer("cannot-run", str(error), error.output)
        except (BadInput, OSError, UnknownCommit, WrongCode) as error:
            if self._progress.stop.is_set():  # Ctrl-C reaches the git commands too
                return self._answer("cancelled", "It was cancelled.")
            return self._answer("cannot-run", str(error))
        if patch:
            return self._answer("chosen", "").model_copy(update={"patch": patch})
        if self._is_late:
            return self._answer("out-of-time", "The time ran out before every patch was tried.")
        if self._refusals:
            return self._answer("all-refused", "Every patch that was tried was refused.")
        if self._diagnosis.culprits:
            return self._answer("no-candidate", "Flakewarden knows no patch for this cause.")
        return self._answer("no-candidate", "No one state or line was shown to be at fault.")

    def _answer(self, outcome: Outcome, detail: str, output: str = "") -> Repair:
        return Repair(
            diagnosis=self._diagnosis,
            outcome=outcome,
            detail=self._redactor.redact(detail),
            output=clip(output, _OUTPUT_CHARS),
            refusals=tuple(self._refusals),
        )

    def _own(self, trials: Trials) -> Patch | None:
        """Where a patch leaves the test with another cause, a patch for that one is added to it."""
        found, so_far = self._diagnosis, Candidate("", {})
        deadline, self._is_late = time.monotonic() + self._budget, found.ended == "out-of-time"
        for causes in range(1, _MOST_CAUSES + 1):
            halfway: list[tuple[Candidate, NotEnough | Pollutes]] = []
            joined = (_joined(so_far, one) for one in self._candidates(found))
            for candidate in self._best_first(trials, joined, deadline):
                if self._refusals and time.monotonic() > deadline:
                    self._is_late = True
                    return None
                subject = self._subject(candidate.summary)
                try:
                    return self._try(trials, subject, candidate.files)
                except Refused as refused:
                    self._note(subject, refused)
                    if isinstance(refused, NotEnough | Pollutes):
                        halfway.append((candidate, refused))
            if not halfway or causes == _MOST_CAUSES:
                break
            # One that only pollutes has passed every other trial.
            so_far, rest = min(halfway, key=lambda one: isinstance(one[1], NotEnough))
            test = rest.test if isinstance(rest, Pollutes) else self._diagnosis.test
            trials.close()
            self._progress.say(f"Looking for the cause that is left after: {so_far.summary}")
            request = replace(self._request, test=test, commit=rest.commit)
            left = max(round(deadline - time.monotonic()), 1)
            found = diagnose(request, self._checkout, self._progress, budget=left)
            if self._progress.stop.is_set():
                raise Cancelled
            self._is_late = found.ended == "out-of-time"
            if causes == 1 and (wider := _with_more_setters(self._diagnosis, found)):
                # One set-up reads better than a second on top of the first.
                found, so_far = wider, Candidate("", {})
        return None

    def _candidates(self, found: Diagnosis) -> Iterator[Candidate]:
        checkout, commit = self._checkout, found.commit
        sources = Sources(checkout.files(commit, ""), cache(partial(read_file, checkout, commit)))
        try:
            yield from candidates(found, sources) if found.mechanism else ()
        except WouldHide as reason:
            self._note("Give the test its own set-up", Refused("no-teeth", str(reason)))
        except Exception as error:  # a gap in a writer must not cost the diagnosis
            said = f"Flakewarden could not write it: {error!r}."
            self._note("The next patch", Refused("cannot-run", said, traceback.format_exc()))

    def _best_first(
        self, trials: Trials, written: Iterable[Candidate], deadline: float
    ) -> Iterator[Candidate]:
        """A victim that also pollutes itself is better served by a patch that cures both."""
        halfway, later = (time.monotonic() + deadline) / 2, list[Candidate]()
        for candidate in written:
            is_late = time.monotonic() > halfway  # the rest is for the trials themselves
            if self._diagnosis.fails_twice and (is_late or self._fails_twice(trials, candidate)):
                later.append(candidate)
            else:
                yield candidate
        yield from later

    def _fails_twice(self, trials: Trials, candidate: Candidate) -> bool:
        try:
            proposal = self._propose(self._subject(candidate.summary), candidate.files)
            return trials.fails_twice(proposal)
        except (Refused, SetUpFailed):  # its own trial says why
            return False

    def _propose(self, subject: str, files: Files) -> Proposal:
        policy = self._request.policy
        return propose(self._checkout, self._diagnosis, policy, self._redactor, subject, files)

    def _agents(self, command: str, trials: Trials) -> Patch | None:
        request, diagnosis = self._request, self._diagnosis
        trials.suite.without()  # an agent's time costs money, so first see that it can be judged
        usual = f"Fix the flake in {TestId.parse(diagnosis.test).title}"
        seconds, tried = _AGENT_BUDGETS * self._budget, list[Files]()
        with agent_at_work(
            command, self._checkout, request.commit, self._progress, seconds
        ) as agent:
            for turn in range(1 + MOST_FED_BACK):
                trials.close()  # the agent may want the door, and so may others on this host
                self._progress.say(f"The agent is at work (turn {turn + 1}).")
                subject = self._subject(usual)
                try:
                    agent.work(write_brief(diagnosis, self._refusals))
                    subject = self._subject(agent.subject() or usual)
                    if (files := agent.changes(request.policy)) in tried:
                        self._progress.say("The agent came back with a patch that was refused.")
                        break
                    tried.append(files)
                    return self._try(trials, subject, files).model_copy(update={"by_agent": True})
                except Refused as refused:
                    self._note(subject, refused, by_agent=True)
                    if refused.objection == "agent-failed":
                        break
        return None

    def _subject(self, text: str) -> str:
        printable = "".join(mark if mark.isprintable() else " " for mark in text)
        return " ".join(self._redactor.redact(printable).split())[:_SUBJECT_CHARS]

    def _try(self, trials: Trials, subject: str, files: Files) -> Patch:
        self._progress.say(f"Trying patch {len(self._refusals) + 1}: {subject}")
        proposal = self._propose(subject, files)
        return proposal.patch.model_copy(update={"suites": trials.run(proposal)})

    def _note(self, subject: str, refused: Refused, *, by_agent: bool = False) -> None:
        redact = self._redactor.redact
        refusal = Refusal(
            subject=subject,
            objection=refused.objection,
            message=redact(str(refused)),
            output=clip(redact(refused.output), _OUTPUT_CHARS),
            by_agent=by_agent,
        )
        self._refusals.append(refusal)
        self._progress.say(f"  Patch {len(self._refusals)} is refused. {refusal.message}")


def _with_more_setters(first: Diagnosis, second: Diagnosis) -> Diagnosis | None:
    """The first, if the second shows further tests to lean on. Its setters may need those."""
    more = tuple(test for test in second.leans_on if test not in first.leans_on)
    if not (first.leans_on and more) or first.test != second.test:
        return None
    return first.model_copy(update={"leans_on": more + first.leans_on})


def _joined(first: Candidate, second: Candidate) -> Candidate:
    """The second was written on top of the first."""
    then = f", and {second.summary[:1].lower()}{second.summary[1:]}"
    is_more = first.files and first.summary != second.summary
    summary = first.summary + then if is_more else second.summary
    return Candidate(summary, {**first.files, **second.files})
