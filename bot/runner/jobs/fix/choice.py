"""Diagnoses a flake, and tries patches until one passes every trial."""

from collections.abc import Collection
from contextlib import closing
from functools import partial

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.errors import SetUpFailed, WrongCode
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.diagnose import DEFAULT_BUDGET, diagnose
from flakewarden.bot.runner.jobs.fix.agent import agent_at_work
from flakewarden.bot.runner.jobs.fix.own import OwnPatches
from flakewarden.bot.runner.jobs.fix.proposal import Files, Refused
from flakewarden.bot.runner.jobs.fix.suites import SuiteUnknown
from flakewarden.bot.runner.jobs.fix.trials import Trials
from flakewarden.bot.runner.jobs.fix.tries import OUTPUT_CHARS, Tries
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.brief import write_brief
from flakewarden.checks.repairs.repair import Outcome, Patch, Repair
from flakewarden.checks.reports.clipping import clip
from flakewarden.checks.repository.git import UnknownCommit

MOST_FED_BACK = 3  # refusals
_AGENT_BUDGETS = 3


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
        detail = "No cause of the flake was found, so there is nothing to aim a patch at."
        return Repair(diagnosis=diagnosis, outcome="no-mechanism", detail=detail)
    return choose_for(Tries(request, checkout, progress, diagnosis), budget, agent, only_agent)


def choose_for(
    tries: Tries, budget: int, agent: str | None = None, only_agent: bool = False
) -> Repair:
    """Chooses a patch for a diagnosis that has been made, and has a mechanism."""
    answer = partial(_answer, tries)
    try:
        trials = Trials(tries.request, tries.checkout, tries.progress, tries.diagnosis)
        with closing(trials):
            own = OwnPatches(tries, trials, budget)
            patch = None if only_agent else own.choose()
            if agent and not patch:
                patch = _agents(tries, trials, agent, _AGENT_BUDGETS * budget)
    except Cancelled:
        return answer("cancelled", "It was cancelled.")
    except SuiteUnknown as error:
        return answer("suite-unknown", str(error), error.output)
    except SetUpFailed as error:
        return answer("cannot-run", str(error), error.output)
    except (BadInput, OSError, UnknownCommit, WrongCode) as error:
        if tries.progress.stop.is_set():  # Ctrl-C reaches the git commands too
            return answer("cancelled", "It was cancelled.")
        return answer("cannot-run", str(error))
    if patch:
        return answer("chosen", "").model_copy(update={"patch": patch})
    if own.is_late:
        return answer("out-of-time", "The time ran out before every patch was tried.")
    if tries.refusals:
        return answer("all-refused", "Every patch that was tried was refused.")
    if tries.diagnosis.culprits:
        return answer("no-candidate", "Flakewarden knows no patch for this cause.")
    return answer("no-candidate", "The cause was not traced to one value, file or line to patch.")


def _answer(tries: Tries, outcome: Outcome, detail: str, output: str = "") -> Repair:
    return Repair(
        diagnosis=tries.diagnosis,
        outcome=outcome,
        detail=tries.redactor.redact(detail),
        output=clip(output, OUTPUT_CHARS),
        refusals=tuple(tries.refusals),
    )


def _agents(tries: Tries, trials: Trials, command: str, seconds: int) -> Patch | None:
    request, diagnosis, progress = tries.request, tries.diagnosis, tries.progress
    trials.suite.without()  # an agent's time costs money, so first see that it can be judged
    usual, tried = f"Fix the flake in {TestId.parse(diagnosis.test).title}", list[Files]()
    with agent_at_work(command, tries.checkout, request.commit, progress, seconds) as agent:
        for turn in range(1 + MOST_FED_BACK):
            trials.close()  # the agent may run `reproduce`, and so may others on this host
            progress.say(f"The agent is at work (turn {turn + 1}).")
            summary = usual
            try:
                agent.work(write_brief(diagnosis, tries.refusals))
                summary = agent.subject() or usual
                if (files := agent.changes(request.policy)) in tried:
                    progress.say("The agent came back with a patch that was refused.")
                    break
                tried.append(files)
                return tries.judge(trials, summary, files).model_copy(update={"by_agent": True})
            except Refused as refused:
                tries.note(summary, refused, by_agent=True)
                if refused.objection == "agent-failed":
                    break
    return None
