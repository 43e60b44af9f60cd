"""`diagnose` in a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.measuring import command_for, follow, local_job, print_answer, said_by
from flakewarden.bot.cli.output import one_line
from flakewarden.bot.cli.run_progress import RunProgress
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import redactor
from flakewarden.bot.runner.jobs.diagnose import DEFAULT_BUDGET, diagnose
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import MAX_TIMEOUT
from flakewarden.checks.diagnosis import REMEDIES, Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.identity.trailers import Claim, write_claim
from flakewarden.checks.repairs.wording import describe_culprit, typable
from flakewarden.checks.repository.git import read_file

_SOURCE_CHARS = 120


@dataclass(frozen=True)
class Sought:
    """What was typed for a diagnosis, or for a hunt."""

    request: JobRequest
    checkout: Checkout
    locations: tuple[str, ...]
    budget: int

    def again(self, name: str, answer: Diagnosis, *more: str) -> str:
        """The command of this name, for the same test, commit and surroundings."""
        words = [word for location in self.locations for word in ("--location", location)]
        return command_for(name, answer, answer.test, *self.rev, *words, *self.surroundings, *more)

    @cached_property
    def rev(self) -> list[str]:
        """The flag that names the commit, unless that is HEAD."""
        commit = self.request.commit
        return [] if self.checkout.resolve("HEAD") == commit else ["--rev", commit[:12]]

    @property
    def surroundings(self) -> list[str]:
        asked = self.request.conditions
        return asked.redacted(redactor(self.checkout, asked)).flags()

    def with_more_time(self, name: str, answer: Diagnosis) -> str:
        return self.again(name, answer, "--budget", str(min(3 * self.budget, MAX_TIMEOUT)))


def local_search(
    test: str, rev: str, suite: str, budget: float | None, location: tuple[str, ...], **typed: Any
) -> Sought:
    seconds = flags.budget_of(budget, DEFAULT_BUDGET)
    local = local_job(test, suite, rev, flags.conditions_of(**typed))
    return Sought(*local, tuple(text.strip() for text in location), seconds)


def diagnose_here(sought: Sought, as_json: bool) -> int:
    work = partial(
        diagnose, sought.request, sought.checkout, locations=sought.locations, budget=sought.budget
    )
    answer = follow(RunProgress("Diagnosing", in_seconds=True), work)
    lines = [*findings(sought, answer)]
    if answer.mechanism:
        lines.append(f"\nTo have a patch written and proven: {sought.again('fix', answer)}")
    lines += by_hand(sought, answer, "diagnose")
    print_answer(answer, iter(lines), as_json, **conditions_as_flags(answer))
    return 1 if answer.ended == "cancelled" else 0


def conditions_as_flags(answer: Diagnosis) -> dict[str, object]:
    """The keys of the JSON that hold conditions, with those as flags for `reproduce`."""
    lead = answer.unconfirmed
    return {
        "conditions": answer.conditions.flags(),
        "unconfirmed": lead
        and lead.model_dump(mode="json") | {"conditions": lead.conditions.flags()},
    }


def findings(sought: Sought, answer: Diagnosis) -> Iterator[str]:
    """What the search showed."""
    heading = "No mechanism found for"
    if answer.mechanism:
        heading = f"{answer.mechanism}:"
    elif answer.unconfirmed:
        heading = f"Unconfirmed {answer.unconfirmed.mechanism}:"
    yield f"{heading} {typable(answer.test)} at {answer.commit[:12]}"
    yield from (f"  {sentence}" for sentence in answer.evidence)
    if answer.failure:
        yield said_by(answer.failure)
    yield from _causes(sought, answer)
    if not answer.mechanism:
        yield "\nTried (failed/runs):"
        yield from (f"  {f'{one.failed}/{one.runs}':>7}  {one.name}" for one in answer.tried)


def _causes(sought: Sought, answer: Diagnosis) -> Iterator[str]:
    for culprit in answer.culprits:
        yield f"\nCause: {describe_culprit(culprit)}"
        yield from [f"    {line}"] if (line := source_of(sought, culprit)) else ()


def source_of(sought: Sought, culprit: Culprit) -> str:
    """The culprit's line of code, if that is known."""
    if not (culprit.file and culprit.line):
        return ""
    checkout, request = sought.checkout, sought.request
    source = (read_file(checkout, request.commit, culprit.file) or b"").splitlines()
    line = b"".join(source[culprit.line - 1 : culprit.line]).decode(errors="replace")
    return one_line(redactor(checkout, request.conditions).redact(line.strip())[:_SOURCE_CHARS])


def by_hand(sought: Sought, answer: Diagnosis, name: str) -> Iterator[str]:
    """The way on for someone who writes the fix. `name` is the command that was typed."""
    longer = sought.with_more_time(name, answer)
    reproduce = command_for(
        "reproduce", answer, answer.test, "--fix", "HEAD", *answer.conditions.flags()
    )
    if answer.mechanism:
        yield f"\nRemedy: {REMEDIES[answer.mechanism]}"
        yield "\nCommit the fix with these lines in its message, naming the files it changes:\n"
        yield write_claim(Claim(answer.test, answer.causes or ("PATH",), None, answer.mechanism))
        yield f"\nThen: {reproduce}"
    elif lead := answer.unconfirmed:
        words = "--rev", answer.commit[:12], *lead.conditions.flags()
        yield f"\nTo see it fail: {command_for('measure', answer, answer.test, *words)}"
        yield f"To confirm it, and find its cause: {longer}"
    elif 0 < answer.failed < answer.runs:
        yield f"\nA fix can still be proven by plain runs: {reproduce}"
        if answer.ended == "out-of-time":
            yield f"To try the remaining conditions: {longer}"
    elif answer.ended == "out-of-time":
        yield f"\nTo give it more time: {longer}"
    elif answer.ended == "finished" and not answer.failed:
        yield "\nNext: raise --runs, or give it what CI has with --env or --setup."
