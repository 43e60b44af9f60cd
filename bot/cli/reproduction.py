"""`reproduce` in a terminal: its progress, its verdict, and what to type next."""

import shlex
import sys
import textwrap
import threading
from dataclasses import asdict, replace
from pathlib import Path

from bot.cli.output import print_json
from bot.cli.run_progress import RunProgress
from bot.runner.checkout import Checkout
from bot.runner.door import Request, Result, Watcher, stop_on_signals
from bot.runner.door.attempt import make_attempt, plan_runs
from bot.runner.door.local import Typed, local_request
from bot.runner.door.request import not_semantic
from bot.runner.door.target import file_part
from checks import bar
from checks.attempts import ATTEMPTS_PATH, Count, spends_look
from checks.decisions import DECISIONS_PATH
from checks.errors import BadInput
from checks.names import candidates, find_test, without_parameters
from checks.signatures import headline

_OUTPUT_LINES = 15
_MORE_OFTEN = (
    "Make the parent fail more often: --after TEST, --order-seed N, --twice, --env TZ=ZONE, "
    "--jobs N, --load N or --preload SHIM."
)
_ADVICE = {
    "fix-failed": "Change the fix, commit it, and run this again.",
    "fix-skipped": "Make the test run on the fix. To leave it unfixed, lease it.",
    "fix-absent": "The fix must run the test, and each of its cases, under the same name.",
    "fix-timed-out": "If the test is only slow, raise --timeout.",
    "parent-skipped": "Give the test what it needs to run, with --env, --setup or --alongside.",
    "parent-absent": "Check the name. If the runner did not start, try --setup or --env.",
    "not-reproduced": _MORE_OFTEN,
    "too-many-looks": f'It takes a decision with "reset_looks": true in {DECISIONS_PATH}.',
    "set-up-failed": "Mend the command, and run this again.",
    "wrong-code": "Point the import at the worktree, for example with --env PYTHONPATH=src.",
}


def reproduce_here(typed: Typed, as_json: bool) -> int:
    """Gives the exit code."""
    checkout = Checkout.around(Path.cwd())
    request = local_request(checkout, typed)
    if _refuse_by_name(checkout, request, as_json):
        return 1
    with stop_on_signals() as stop:
        result = _run(request, checkout, stop)
        if whole := _whole_name(request, result):
            print(f"The test's whole name is {whole}", file=sys.stderr)
            request = local_request(checkout, replace(typed, test=whole))
            if _refuse_by_name(checkout, request, as_json):
                return 1
            result = _run(request, checkout, stop)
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
    }


def _refuse_by_name(checkout: Checkout, request: Request, as_json: bool) -> bool:
    if refusal := not_semantic(checkout, request):
        if as_json:
            print_json(_answer(refusal.reason, refusal.message, request.look))
        else:
            print(f"Refused ({refusal.reason}). {refusal.message}")
            print("Nothing ran, and no look was spent.")
            print("Next: change the code, or name the file that holds the fix with --cause PATH.")
    return refusal is not None


def _run(request: Request, checkout: Checkout, stop: threading.Event) -> Result:
    asked, (_, planned) = request.conditions.runs, plan_runs(request)
    with RunProgress(f"Look {request.look}") as progress:
        if asked and asked < planned:
            progress.say(
                f"Running {planned} times a side, not {asked}: that is the policy's minimum."
            )
        return make_attempt(request, checkout, Watcher(stop, progress.say, progress.show))


def _whole_name(request: Request, result: Result) -> str | None:
    """The test that a part of a name means. The run that showed it has spent no look."""
    if result.verdict.reason != "parent-absent":
        return None
    known, file = result.reported, file_part(request.test)
    tests = [test for test in known if test != file_part(test)]
    if any(file_part(test) == file for test in known):
        # In the right file, `test_a` must not turn into `test_a_too`.
        ending = request.test.removeprefix(file)
        tests = [test for test in tests if without_parameters(test).endswith(ending)]
        return find_test(ending.lstrip(": >"), map(without_parameters, tests)) if tests else None
    query = request.test
    for names in (set(map(without_parameters, tests)), tests):
        if candidates(query, names):
            return find_test(query, names)
    # JUnit's own tools join a class and a name with a dot.
    dotted = "::".join(query.rsplit(".", 1))
    return find_test(dotted, tests) if candidates(dotted, tests) else None


def _describe(typed: Typed, result: Result) -> list[str]:
    attempt, verdict = result.attempt, result.verdict
    lines = [
        f"{'Accepted' if verdict.accepted else f'Refused ({verdict.reason})'}. {verdict.message}"
    ]
    lines.append(f"  test     {attempt.test}")
    for side, count in sorted(attempt.counts.items(), reverse=True):
        commit = attempt.parent if side == "parent" else attempt.fix
        lines.append(f"  {side:8} {commit[:12]}  failed {count.failed} of {count.runs}")
    look = f"{verdict.look}" if spends_look(attempt) else f"{verdict.look}, not spent"
    if verdict.probability is not None:
        allowed = float(bar.level(verdict.look))
        look += f": probability {verdict.probability:.2g}, at most {allowed:.2g} allowed"
    lines.append(f"  look     {look}")
    lines += [f"  explains {place.location} ({place.failed} runs)" for place in verdict.locations]
    lines.append(f"  attempt  {ATTEMPTS_PATH}/{result.digest}.json")
    if said := _what_it_said(result):
        lines += ["", textwrap.indent(said, "    "), ""]
    if verdict.runs_needed:
        lines.append(f"Next: {_command(typed, result, verdict.runs_needed)}")
        lines += [_MORE_OFTEN.replace("Make", "Or make")] * (verdict.reason == "too-few-failures")
    elif advice := _ADVICE.get(verdict.reason):
        lines.append(f"Next: {advice}")
    return lines


def _what_it_said(result: Result) -> str:
    if result.last and result.verdict.reason == "fix-failed":
        return headline(result.last.failures[0])
    unexplained = ("parent-absent", "fix-absent", "fix-timed-out", "set-up-failed")
    if result.last and result.verdict.reason in unexplained:
        return "\n".join(result.last.output.strip().splitlines()[-_OUTPUT_LINES:])
    return ""


def _command(typed: Typed, result: Result, runs: int) -> str:
    attempt = result.attempt
    words = ["flakewarden", "reproduce", "--test", attempt.test, "--fix", attempt.fix[:12]]
    words += ["--parent", attempt.parent[:12]] if typed.parent else []
    words += ["--suite", attempt.suite] if attempt.suite else []
    words += [word for path in typed.causes for word in ("--cause", path)]
    return shlex.join(words + replace(attempt.conditions, runs=runs).flags())
