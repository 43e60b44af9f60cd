"""`fix` in a terminal: the patch or why there is none, and what to type next."""

import os
import shlex
import sys
import textwrap
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial

from flakewarden.bot.cli.diagnosing import Sought, by_hand, conditions_as_flags, findings
from flakewarden.bot.cli.measuring import command_for, raise_unless_it_ran
from flakewarden.bot.cli.output import WHAT_A_LOOK_IS, print_json
from flakewarden.bot.cli.run_progress import RunProgress, last_lines
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.run_dirs import WAITING
from flakewarden.bot.runner.jobs.fix.applying import NotApplied, apply
from flakewarden.bot.runner.jobs.fix.choice import choose
from flakewarden.bot.runner.jobs.fix.proof import Looked, look_for, proven_before, take_look
from flakewarden.checks.attempts import ATTEMPTS_PATH
from flakewarden.checks.repairs.repair import Patch, Repair
from flakewarden.checks.repairs.wording import describe_suite


@dataclass(frozen=True)
class Ending:
    """What has come of one repair."""

    repair: Repair
    looked: Looked | None = None
    applied: bool = False
    obstacle: NotApplied | None = None

    @property
    def proven(self) -> Patch | None:
        return self.repair.patch if self.looked and self.looked.verdict.accepted else None

    @property
    def verdict(self) -> str:
        """A candidate of our own that fails a trial was never put forward, so is not refused."""
        if self.proven:
            return "fixed"
        agents = (one.objection for one in self.repair.refusals if one.by_agent)
        is_refused = self.looked or {*agents} - {"agent-failed", "no-change"}
        return "refused" if is_refused else "no-patch"

    @property
    def message(self) -> str:
        return self.looked.verdict.message if self.looked else self.repair.detail


def fix_here(sought: Sought, agent: str | None, *, applying: bool, as_json: bool) -> int:
    """Gives the exit code."""
    with stop_on_signals() as stop:
        looked = proven_before(sought.request, sought.checkout) if applying and not agent else None
        if looked:
            print("This patch was proven earlier, so it is not run again.", file=sys.stderr)
        ending = Ending(looked.repair, looked) if looked else _work(sought, agent, stop)
        if applying and ending.proven and ending.looked and not stop.is_set():
            try:
                apply(sought.checkout, ending.looked.attempt)
                ending = replace(ending, applied=True)
            except NotApplied as obstacle:
                ending = replace(ending, obstacle=obstacle)
    if as_json:
        print_json(ending_as_json(ending))
    else:
        print("\n".join(_lines(sought, ending, agent)))
    return 0 if ending.proven and ending.applied == applying else 1


def _work(sought: Sought, agent: str | None, stop: threading.Event) -> Ending:
    chooser = partial(
        choose,
        sought.request,
        sought.checkout,
        agent=agent,
        only_agent=bool(agent),
        locations=sought.locations,
        budget=sought.budget,
    )
    return prove(sought, chooser, stop, set())


def prove(
    sought: Sought, chooser: Callable[[Progress], Repair], stop: threading.Event, said: set[str]
) -> Ending:
    """Has a patch chosen, and takes its look. `said` has the lines that need no repeating."""
    request, checkout = sought.request, sought.checkout

    def followed(shown: RunProgress) -> Progress:
        def say_once(line: str) -> None:  # each stage has a harness, and they say the same
            if line not in said or line.startswith(WAITING):
                said.add(line)
                shown.say(line)

        return Progress(stop, say_once, shown.show)

    with RunProgress("Fixing", in_seconds=True) as shown:
        repair = chooser(followed(shown))
    raise_unless_it_ran(repair.diagnosis)
    if not repair.patch:
        return Ending(repair)
    look = look_for(request, checkout, repair, repair.patch)
    with RunProgress("Proving the patch") as shown:
        return Ending(repair, take_look(look, checkout, repair, followed(shown)))


def ending_as_json(ending: Ending) -> dict[str, object]:
    repair, looked, patch = ending.repair, ending.looked, ending.proven
    found, dumped = repair.diagnosis, repair.model_dump(mode="json")
    return {
        "verdict": ending.verdict,
        "patch": patch and patch.diff,
        "mechanism": found.mechanism,
        **conditions_as_flags(found),
        "test": found.test,
        "culprits": dumped["diagnosis"]["culprits"],
        "evidence": found.evidence,
        "reason": looked.verdict.reason if looked else repair.outcome,
        "message": ending.message,
        "refusals": dumped["refusals"],
        "suites": dumped["patch"]["suites"] if patch else [],
        "commit": looked.attempt.fix if looked and patch else None,
        "commit_message": patch and patch.message,
        "look": looked and looked.verdict.look,
        "attempt": looked and looked.digest,
        **{side: looked and asdict(looked.attempt.counts[side]) for side in ("parent", "fix")},
        "applied": ending.applied,
        "not_applied": ending.obstacle and _in_the_way(ending.obstacle),
    }


def _lines(sought: Sought, ending: Ending, agent: str | None) -> Iterator[str]:
    repair, looked, found = ending.repair, ending.looked, ending.repair.diagnosis
    yield from findings(sought, found)
    if looked and (patch := ending.proven):
        yield f"\n{patch.diff}"
        yield f"Proven patch: {patch.subject}"
        yield from (f"  {said}" for said in (ending.message, *map(describe_suite, patch.suites)))
        yield from _next_step(sought, ending, looked, patch)
        return
    yield " ".join(
        filter(
            None,
            (
                "\nNo proven patch.",
                repair.detail,
                found.detail * (repair.outcome == "no-mechanism"),
            ),
        )
    )
    yield from _quoted(repair.output)
    for number, refusal in enumerate(repair.refusals, 1):
        yield f"  {number}. {refusal.subject}"
        yield f"     Refused ({refusal.objection}). {refusal.message}"
        yield from _quoted(refusal.output if refusal.objection == "agent-failed" else "")
    if looked and repair.patch:
        yield from _refused_by_its_look(looked, repair.patch)
    if repair.outcome == "out-of-time":
        yield f"\nTo try the rest: {sought.with_more_time('fix', found)}"
    elif repair.outcome in ("no-candidate", "all-refused") and not agent:
        yield f"\nTo hand it to your coding agent: {sought.again('fix', found, '--with', 'CMD')}"
    yield from by_hand(sought, found, "fix")


def _refused_by_its_look(looked: Looked, patch: Patch) -> Iterator[str]:
    found, attempt, verdict = looked.repair.diagnosis, looked.attempt, looked.verdict
    yield f"  {len(looked.repair.refusals) + 1}. {patch.subject}"
    yield f"     Refused at look {verdict.look} ({verdict.reason}). {verdict.message}"
    yield f"     {WHAT_A_LOOK_IS}"
    if verdict.runs_needed or verdict.reason == "cancelled":
        asked = replace(attempt.conditions, runs=verdict.runs_needed or attempt.conditions.runs)
        words = "--fix", attempt.fix[:12], *asked.flags()
        yield f"\nTo try again: {command_for('reproduce', found, found.test, *words)}"


def _next_step(sought: Sought, ending: Ending, looked: Looked, patch: Patch) -> Iterator[str]:
    found, fix = ending.repair.diagnosis, looked.attempt.fix[:12]
    again = sought.again("fix", found, "--apply")
    if ending.applied:
        is_ignored = not sought.checkout.run_git(
            "check-ignore", "-q", f"{ATTEMPTS_PATH}/{looked.digest}.json"
        ).returncode
        paths = _from_here(sought, [*patch.files, *[ATTEMPTS_PATH] * (not is_ignored)])
        yield f"\nApplied, with its proof in {ATTEMPTS_PATH}/. Commit it, with its message:"
        yield f"  git add -- {paths} && git commit --reset-author -C {fix} -- {paths}"
    elif not (obstacle := ending.obstacle):
        yield f"\nThe checkout is unchanged. To apply it, with no further runs: {again}"
    elif obstacle.on_head:
        yield f"\nNot applied. {_in_the_way(obstacle)} The patch is kept as the commit {fix}."
        yield f"Next: git switch -c fix-flake {found.commit[:12]} && {again}"
    else:
        paths = _from_here(sought, obstacle.paths)
        yield f"\nNot applied. {_in_the_way(obstacle)} The proof is kept. Stash them first:"
        yield f"  git stash push --include-untracked -- {paths} && {again}"


def _in_the_way(obstacle: NotApplied) -> str:
    return f"{obstacle} {', '.join(obstacle.paths)}."


def _from_here(sought: Sought, paths: Iterable[str]) -> str:
    return shlex.join(os.path.relpath(sought.checkout.root / path) for path in paths)


def _quoted(output: str) -> list[str]:
    return [textwrap.indent(last_lines(output), "      ")] if output.strip() else []
