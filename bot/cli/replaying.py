"""`replay` in a terminal."""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from flakewarden.bot.cli.output import print_json
from flakewarden.bot.cli.run_progress import RunProgress, commit_to_run, last_lines
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import suite_and_test
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.replay import ReplayRequest, replay
from flakewarden.bot.runner.properties import write_working_file
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.properties.replay import (
    Replay,
    ReplayVerdict,
    judge_replay,
    write_counterexample,
)

_MEANING = {
    "stable": "both worktrees failed alike",
    "unstable": "the worktrees disagree, so something besides the input decides; that is no pass",
    "passed": "both worktrees passed",
    "vacuous": "no example was executed, so nothing was checked; look at its filters",
}


def replay_here(
    test: str, suite: str, rev: str, seed: str, conditions: Conditions, as_json: bool
) -> int:
    checkout = Checkout.around(Path.cwd())
    policy = read_policy(checkout.working_file(POLICY_PATH))
    suite, test = suite_and_test(checkout, test, suite, policy)
    commit = commit_to_run(checkout, rev)
    request = ReplayRequest(
        test=test, suite=suite, commit=commit, seed=seed, policy=policy, conditions=conditions
    )
    with stop_on_signals() as stop, RunProgress("Replaying") as progress:
        seen = replay(request, checkout, Progress(stop, progress.say, progress.show))
    if seen.output:
        print(_block(last_lines(seen.output)), file=sys.stderr)
    if (finding := judge_replay(seen)) is None:
        if seen.ended not in ("cancelled", "out-of-time"):
            raise BadInput(seen.detail)
        print(f"flakewarden: no verdict: {seen.detail}", file=sys.stderr)
        return 1
    if finding.path:
        write_working_file(checkout, finding.path, write_counterexample(seen, finding))
    if as_json:
        print_json(_as_json(seen, finding))
    else:
        print("\n".join(_lines(seen, finding)))
    return 0 if finding.verdict == "passed" else 1


def _as_json(seen: Replay, finding: ReplayVerdict) -> dict[str, object]:
    found = finding.counterexample
    return {
        "verdict": finding.verdict,
        "digests": finding.digests,
        "examples": finding.examples,
        "counterexample": finding.path,
        "shrunk": found and found.shrunk,
        "first": found and found.first,
        "spread": finding.spread,
        "other_seeds": {run.seed: run.digest for run in seen.others},
        "fixture_hint": finding.fixture_hint,
        "halved": finding.halved,
        "test": seen.test,
        "seed": seen.seed,
        "framework": seen.framework,
        "version": seen.version,
        "detail": seen.detail,
    }


def _block(text: str) -> str:
    return textwrap.indent(re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text), "    ")


def _lines(seen: Replay, finding: ReplayVerdict) -> Iterator[str]:
    inputs = dict.fromkeys(run.counterexample.shrunk for run in seen.runs if run.counterexample)
    for title, shrunk in zip(("Shrunk input:", "In the other worktree:"), inputs, strict=False):
        yield f"{title}\n{_block(shrunk)}\n"
    yield f"{finding.verdict}: {_MEANING[finding.verdict]}"
    yield f"  property  {seen.test} at {seen.commit[:12]}"
    yield f"  seed      {seen.seed}"
    yield f"  digests   {', '.join(finding.digests)}"
    yield f"  examples  {finding.examples:,} ({seen.framework} {seen.version})"
    if found := finding.counterexample:
        yield f"  size      {found.shrunk_size:,} characters, from {found.first_size:,}"
    if finding.path:
        yield f"  stored    {finding.path}"
    if said := next((run.said for run in seen.runs if run.said), None):
        yield f"\n{_block(said)}"
    if finding.fixture_hint:
        yield "\nIt shrank to nothing, so any input may fail: look at the fixture first."
    if finding.path:
        yield f"\n{_other_seeds(seen, finding)}"


def _other_seeds(seen: Replay, finding: ReplayVerdict) -> str:
    if finding.spread == "general":
        return f"Seed {seen.others[-1].seed} fails too, so this needs a fix, and earns no lease."
    if finding.spread == "one-seed":
        return (
            f"No other seed failed ({len(seen.others)} tried). Fix it, or ask for a lease whose "
            "reason names the stored file."
        )
    return f"Other seeds told nothing: {seen.detail or 'the seed list has none that ran examples'}"
