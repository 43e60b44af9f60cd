"""`reproduce` in a terminal: its progress, its verdict, and what to type next."""

import sys
import textwrap
import threading
from dataclasses import asdict, replace
from pathlib import Path

from flakewarden.bot.cli.output import WHAT_A_LOOK_IS, command_line, one_line, print_json
from flakewarden.bot.cli.run_progress import RunProgress, commit_to_run, last_lines
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import refuse_misspelt, whole_name
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.reproduce.attempt import MadeAttempt, make_attempt
from flakewarden.bot.runner.jobs.reproduce.local import Typed, local_request
from flakewarden.bot.runner.jobs.reproduce.request import Request, changed_causes, not_semantic
from flakewarden.checks.attempts import ATTEMPTS_PATH, Count, bar, spends_look
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import DECISIONS_PATH
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.wording import typable
from flakewarden.checks.signatures import headline

_ADVICE = {
    "fix-failed": "Change the fix, commit it, and run this again.",
    "fix-skipped": "Make the test run on the fix. To leave it unfixed, lease it.",
    "fix-absent": "The fix must run the test, and each of its cases. A new name takes Flake-move.",
    "review-blocks": "Mend that. If a second person accepts it as it is, add --accepted-by NAME.",
    "no-effect": "Let what runs first, and what is preloaded, take effect on both sides.",
    "fix-timed-out": "If the test is only slow, raise --timeout.",
    "parent-skipped": "Give the test what it needs to run, with --env, --setup or --alongside.",
    "parent-absent": "Check the name. If the framework did not start, try --setup or --env.",
    "cancelled": "Run this again. The cancelled try counts.",
    "too-many-looks": f'It takes a decision with "reset_looks": true in {DECISIONS_PATH}.',
    "set-up-failed": "Mend the command, and run this again.",
    "wrong-code": "Point the import at the worktree, for example with --env PYTHONPATH=src.",
}


def reproduce_here(typed: Typed, as_json: bool) -> int:
    """Takes a look in this checkout, and gives the exit code."""
    checkout = Checkout.around(Path.cwd())
    typed = replace(typed, fix=commit_to_run(checkout, typed.fix))
    request = local_request(checkout, typed)
    if _refuse_by_name(checkout, request, as_json):
        return 1
    with stop_on_signals() as stop:
        result = _run(request, checkout, stop)
        # The run that shows which names there are has spent no look.
        is_absent = result.verdict.reason == "parent-absent"
        if is_absent and (whole := whole_name(request.test, result.reported)):
            print(f"The test's whole name is {whole}", file=sys.stderr)
            request = local_request(checkout, replace(typed, test=typable(whole)))
            if _refuse_by_name(checkout, request, as_json):
                return 1
            result = _run(request, checkout, stop)
        elif is_absent:
            refuse_misspelt(checkout, request.test, request.fix, result.reported)
        if result.attempt.ended == "bad-request":
            raise BadInput(result.attempt.detail)
        result.write(checkout.root / ATTEMPTS_PATH)
    verdict, counts = result.verdict, result.attempt.counts
    if as_json:
        answer = _answer(verdict.reason, verdict.message, request.look) | {
            "probability": verdict.probability,
            "runs_needed": verdict.runs_needed,
            "remaining_rate": verdict.remaining_rate,
            "attempt": result.digest,
            "parent": asdict(counts["parent"]),
            "fix": asdict(counts["fix"]),
            "unshown": verdict.unshown,
            "rerecorded": [
                {
                    "commit": one.older.commit,
                    "accepted": bool(one.locations),
                    "message": one.message,
                }
                for one in verdict.rerecorded
            ],
        }
        print_json(answer)
    else:
        print("\n".join(_describe(typed, result)))
    return 0 if verdict.accepted else 1


def _answer(reason: str, message: str, look: int) -> dict[str, object]:
    return {
        "verdict": "accepted" if reason == "accepted" else "refused",
        "reason": reason,
        "message": message,
        "look": look,
        **dict.fromkeys(("probability", "runs_needed", "remaining_rate", "attempt")),
        **dict.fromkeys(("parent", "fix"), asdict(Count(runs=0, failed=0))),
        **dict.fromkeys(("unshown", "rerecorded"), ()),
    }


def _refuse_by_name(checkout: Checkout, request: Request, as_json: bool) -> bool:
    if refusal := not_semantic(checkout, request):
        if as_json:
            print_json(_answer(refusal.reason, refusal.message, request.look))
        else:
            print(f"Refused ({refusal.reason}). {refusal.message}")
            print("Nothing ran, so this does not count as a try.")
            print(f"Next: {_other_causes(checkout, request)}")
    return refusal is not None


def _other_causes(checkout: Checkout, request: Request) -> str:
    others = [
        path
        for path in changed_causes(checkout, request.parent, request.fix)
        if not not_semantic(checkout, replace(request, causes=(path,)))
    ]
    if not others:
        return "change the code, and commit it."
    return (
        f"the fix changes code in {_listed(others)}. "
        "Name what holds the fix in the commit's Flake-cause trailer, or with --cause PATH."
    )


def _listed(paths: list[str]) -> str:
    return ", ".join(map(one_line, paths[:5])) + (" and more" if paths[5:] else "")


def _run(request: Request, checkout: Checkout, stop: threading.Event) -> MadeAttempt:
    # Looks are counted by the whole name, which a part of one has yet to lead to.
    is_whole = bool(TestId.parse(request.test).path)
    with RunProgress(f"Look {request.look}" if is_whole else "Finding the test") as progress:
        return make_attempt(request, checkout, Progress(stop, progress.say, progress.show))


def _describe(typed: Typed, result: MadeAttempt) -> list[str]:
    attempt, verdict = result.attempt, result.verdict
    lines = [
        f"{'Accepted' if verdict.accepted else f'Refused ({verdict.reason})'}. {verdict.message}"
    ]
    lines.append(f"  test     {attempt.test}")
    for side, count in sorted(attempt.counts.items(), reverse=True):
        commit = attempt.parent if side == "parent" else attempt.fix
        lines.append(f"  {side:8} {commit[:12]}  failed {count.failed} of {count.runs}")
    lines.append(f"  causes   {_listed([cause.path for cause in attempt.causes])}")
    look = f"{verdict.look}" if spends_look(attempt) else f"{verdict.look}, not spent"
    if verdict.probability is not None:
        look += ": probability {}, at most {} allowed".format(
            *bar.as_shown(verdict.probability, verdict.look)
        )
    lines.append(f"  look     {look}")
    lines += [f"           {WHAT_A_LOOK_IS}"] * (not verdict.accepted)
    lines += [f"  explains {place.location} ({place.failed} runs)" for place in verdict.locations]
    for pair in verdict.rerecorded:
        state = "re-recorded" if pair.locations else "not re-recorded"
        lines.append(f"  older    {pair.older.commit[:12]}  {state}. {pair.message}")
    if attempt.accepted_by:
        lines.append(f"  review   accepted by {attempt.accepted_by}")
    lines.append(f"  attempt  {ATTEMPTS_PATH}/{result.digest}.json")
    if said := _what_it_said(result):
        lines += ["", textwrap.indent(said, "    "), ""]
    if verdict.runs_needed:
        lines.append(f"Next: {_command(typed, result, verdict.runs_needed)}")
        if verdict.reason == "too-few-failures":
            lines.append(f"Or find what makes the parent fail more often: {_diagnose(result)}")
    elif verdict.reason == "not-reproduced":
        lines.append(f"Next, find what makes the parent fail: {_diagnose(result)}")
    elif not all(pair.locations for pair in verdict.rerecorded):
        lines.append("Next: close the failures that were not re-recorded, with /flake close.")
    elif advice := _ADVICE.get(verdict.reason):
        lines.append(f"Next: {advice}")
    return lines


def _what_it_said(result: MadeAttempt) -> str:
    if result.last and result.verdict.reason == "fix-failed":
        return headline(result.last.failures[0])
    unexplained = ("parent-absent", "fix-absent", "fix-timed-out", "set-up-failed")
    if result.last and result.verdict.reason in unexplained:
        return last_lines(result.last.output)
    return ""


def _diagnose(result: MadeAttempt) -> str:
    attempt, asked = result.attempt, result.attempt.conditions
    words = ["flakewarden", "diagnose", "--test", attempt.test, "--rev", attempt.parent[:12]]
    words += ["--suite", attempt.suite] if attempt.suite else []
    return command_line(words + asked.surroundings().flags())


def _command(typed: Typed, result: MadeAttempt, runs: int) -> str:
    attempt = result.attempt
    words = ["flakewarden", "reproduce", "--test", attempt.test, "--fix", attempt.fix[:12]]
    words += ["--parent", attempt.parent[:12]] if typed.parent else []
    words += ["--suite", attempt.suite] if attempt.suite else []
    words += [word for commit in typed.failed_on for word in ("--failed-on", commit)]
    words += ["--accepted-by", typed.accepted_by] if typed.accepted_by else []
    words += [word for path in typed.causes for word in ("--cause", path)]
    return command_line(words + replace(attempt.conditions, runs=runs).flags())
