"""How many of its 100 runs the door makes before it refuses a fix that changes nothing.

Every claim goes through the real door, on a shell test that takes milliseconds. Each run takes
the next of a list of seeded draws, whichever side it is on, and fails one time in five.
"""

import os
import random
import statistics
import tempfile
from pathlib import Path
from unittest.mock import patch

from benchmarks.result import Result
from benchmarks.rows._projects import commit
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.reproduce.attempt import make_attempt
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import Policy

NAME = "refusal"

_CLAIMS = 100
_RATE = 0.2
_RUNS = 50  # a side
_RUNNER = """\
echo >> "$DRAWS.taken"
fault=$(sed -n "$(($(wc -l < "$DRAWS.taken")))p" "$DRAWS")
echo "<testsuite><testcase classname='shell' name='flaky'>$fault</testcase></testsuite>" > "$1"
"""


def measure() -> list[Result]:
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commit(folder / "project", {"run.sh": _RUNNER, "unread.py": "VALUE = 1\n"})
        commit(folder / "project", {"unread.py": "VALUE = 2\n"})
        checkout = Checkout(folder / "project")
        with patch.dict(os.environ, FLAKEWARDEN_LOCK=str(folder / "door.lock")):
            made = [_claim(checkout, folder / f"draws-{n}", chance) for n in range(_CLAIMS)]
    mean = statistics.mean(made)
    return [
        Result(
            what=f"runs to refuse a no-op on a {_RATE:.0%} flake, against all {2 * _RUNS}",
            value=mean / (2 * _RUNS),
            unit="x",
            at_most=0.2,
            detail=f"{_CLAIMS} claims, all refused: mean {mean:.1f} runs, "
            f"median {statistics.median(made):.0f}, most {max(made)}",
        )
    ]


def _claim(checkout: Checkout, draws: Path, chance: random.Random) -> int:
    faults = ("<failure>lost</failure>" * (chance.random() < _RATE) for _ in range(2 * _RUNS))
    draws.write_text("".join(f"{fault}\n" for fault in faults))
    request = Request(
        test="shell::flaky",
        parent=checkout.require("HEAD~"),
        fix=checkout.require("HEAD"),
        causes=("unread.py",),
        conditions=Conditions(runs=_RUNS, command="sh run.sh {junit}", env={"DRAWS": str(draws)}),
        policy=Policy(),
        look=1,
    )
    result = make_attempt(request, checkout, Progress())
    if result.verdict.reason != "fix-failed":
        raise RuntimeError(f"a no-op ended as {result.verdict.reason}: {result.verdict.message}")
    return len(result.attempt.runs)
