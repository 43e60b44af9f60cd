"""What a replay saw, and the verdict that the command line and the App both draw from it."""

import json
import re
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import Annotated, Literal

from pydantic import Field

from flakewarden.checks.identity.ids import counterexample_title
from flakewarden.checks.properties.inputs import is_halved, is_nothing
from flakewarden.checks.properties.seeds import SEED
from flakewarden.checks.runs.upload import Counterexample

COUNTEREXAMPLES = "ci/counterexamples"

Stability = Literal["stable", "unstable", "passed", "vacuous"]
Spread = Literal["one-seed", "general"]
ReplayEnd = Literal[
    "finished", "out-of-time", "cancelled", "set-up-failed", "wrong-code", "bad-request"
]
_Seed = Annotated[str, Field(pattern=f"^{SEED}$")]


@dataclass(frozen=True, kw_only=True)
class SeedRun:
    """One run of a property with one seed."""

    seed: _Seed
    failed: bool
    examples: int
    counterexample: Counterexample | None = None
    # What the failure said, and its signature's digest: a test may fail outside its property.
    said: str = ""
    signature: str = ""

    @property
    def digest(self) -> str:
        """What two runs must agree on."""
        if self.counterexample and self.failed:
            return self.counterexample.digest
        if not self.examples:
            return "vacuous"
        return self.signature if self.failed else "passed"

    @property
    def falsified(self) -> bool:
        return self.failed and self.digest != "vacuous"


@dataclass(frozen=True, kw_only=True)
class Replay:
    """The runs of one replay. Redacted and bounded, since it travels to the App."""

    schema: Literal[1] = 1
    test: str
    suite: str = ""
    commit: str
    seed: _Seed
    framework: str = ""
    version: str = ""
    runs: tuple[SeedRun, ...] = ()  # with that seed, one in each worktree
    others: tuple[SeedRun, ...] = ()  # from the seed list, up to the first that fails
    ended: ReplayEnd = "finished"
    detail: str = ""  # why it ended so, in a sentence
    output: str = ""  # of the set-up or the run that ended it


@dataclass(frozen=True, kw_only=True)
class ReplayVerdict:
    verdict: Stability
    digests: tuple[str, str]
    examples: int  # the fewer of the two runs
    counterexample: Counterexample | None = None
    path: str | None = None  # where a failure is stored
    spread: Spread | None = None  # None without a failure, or without other seeds to tell by
    fixture_hint: bool = False
    halved: bool = False

    @property
    def disagreed(self) -> bool:
        """Whether the second run, or the other seeds, said otherwise."""
        return self.verdict == "unstable" or self.spread == "one-seed"


def judge_replay(replay: Replay) -> ReplayVerdict | None:
    """The verdict on a replay.

    None if it did not get through its two runs, which approves nothing.
    """
    if [run.seed for run in replay.runs] != [replay.seed] * 2:
        return None
    one, other = replay.runs
    failures = [run for run in replay.runs if run.falsified]
    verdict: Stability = "stable" if failures else "passed" if one.examples else "vacuous"
    if (one.digest, one.falsified) != (other.digest, other.falsified):
        verdict = "unstable"
    found = next((run.counterexample for run in failures if run.counterexample), None)
    return ReplayVerdict(
        verdict=verdict,
        digests=(one.digest, other.digest),
        examples=min(one.examples, other.examples),
        counterexample=found,
        path=counterexample_path(replay.test, replay.seed) if failures else None,
        spread=_spread(replay) if failures else None,
        fixture_hint=found is not None and is_nothing(found),
        halved=found is not None and is_halved(found),
    )


def _spread(replay: Replay) -> Spread | None:
    others = [run for run in replay.others if run.seed != replay.seed]
    if any(run.falsified for run in others):
        return "general"
    passed = any(run.digest == "passed" for run in others)
    return "one-seed" if passed and replay.ended == "finished" else None


def counterexample_path(test: str, seed: str) -> str:
    """Where a property's failure with this seed is stored.

    The folder has the property's own name, and a hash that tells namesakes apart.
    """
    name = re.sub(r"[^A-Za-z0-9_]+", "-", counterexample_title(test)).strip("-")[:60] or "property"
    mark = sha256(test.encode(errors="replace")).hexdigest()[:8]
    return f"{COUNTEREXAMPLES}/{name}-{mark}/seed-{seed}.json"


def write_counterexample(replay: Replay, finding: ReplayVerdict) -> bytes:
    found = finding.counterexample
    stored = {
        "schema": 1,
        "test": replay.test,
        "shrunk": found and found.shrunk,
        "first": found and found.first,
        "seed": replay.seed,
        "verdict": finding.verdict,
        "spread": finding.spread,
        "digests": finding.digests,
        "commit": replay.commit,
        "framework": replay.framework,
        "version": replay.version,
        "runs": [asdict(run) for run in replay.runs],
        "other_seeds": {run.seed: run.digest for run in replay.others},
    }
    return f"{json.dumps(stored, indent=2, ensure_ascii=False)}\n".encode()
