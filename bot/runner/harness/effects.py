"""Whether the conditions took effect in a run, told from its report and what its shim left."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import filterfalse

from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.identity.ids import is_inside, is_outside
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.text.documents import shown

SHIM_LOADED = "shim-loaded"  # a file beside the run's plan

_PYTHON_MARK = f"""
if "FLAKEWARDEN_PLAN" in __import__("os").environ:
    __import__("pathlib").Path(__import__("os").environ["FLAKEWARDEN_PLAN"]).with_name(
        "{SHIM_LOADED}"
    ).touch()
"""
_SCRIPT_MARK = f"""
;try {{
  FS.writeFileSync(process.env.FLAKEWARDEN_PLAN.replace(/[^/]*$/, "{SHIM_LOADED}"), "");
}} catch {{}}
"""
_REQUIRED = '(typeof require === "function" ? require : process.getBuiltinModule)("fs")'
# What ends a shim of each kind, to show that it loaded. A shared library cannot be added to.
SHIM_MARKS = {
    ".py": _PYTHON_MARK,
    ".js": _SCRIPT_MARK.replace("FS", _REQUIRED),
    ".cjs": _SCRIPT_MARK.replace("FS", _REQUIRED),
    ".mjs": '\nimport * as flakewardenFs from "node:fs"'
    + _SCRIPT_MARK.replace("FS", "flakewardenFs"),
}


def is_named(test: str, name: str) -> bool:
    """Whether `--after NAME` means this test: as itself, a case, or one in a group or folder."""
    return test == name or is_inside(test, name) or test.startswith((f"{name}[", f"{name}/"))


@dataclass(frozen=True)
class Order:
    """What one run made of `after` and `twice`."""

    first: Mapping[str, RunOutcome]  # those of the tests to run first that did, with their outcomes
    times: int  # how often a case of the test ran, at the least


def order_of(trial: Trial, seen: Observation) -> Order:
    own = {at: t for at, t in enumerate(seen.executions) if names_test(trial.test, "", t)}
    before = (t for at, t in enumerate(seen.executions[: max(own, default=None)]) if at not in own)
    first = {
        test: seen.reported[test]
        for test in before
        if any(is_named(test, name) for name in trial.conditions.after) and not is_outside(test)
    }
    return Order(first, min(Counter(own.values()).values(), default=0))


def unmet(trial: Trial, seen: Observation, usual: Order | None) -> str:
    """Which order took no effect, if any.

    `usual` is the parent's. Not every report has the order of its tests or their repeats, so it
    is only a change in those that counts.
    """
    now = order_of(trial, seen)
    usual = usual or now
    # What a file does outside its tests is its import, which no report shows.
    for name in filterfalse(is_outside, trial.conditions.after):
        if not any(is_named(test, name) for test in seen.executions):
            return _not_first(name, seen)
        ran, expected = ([t for t in one.first if is_named(t, name)] for one in (now, usual))
        # A test may be renamed inside a file that runs first, but not skipped or dropped.
        for test in expected:
            if test not in now.first and (len(ran) < len(expected) or test in seen.reported):
                return _not_first(test, seen)
    asked = (1 + trial.repeats) * trial.conditions.copies
    if trial.repeats and now.times < min(usual.times, asked):
        times = "once" if now.times <= trial.conditions.copies else "twice"
        return (
            f"{'--twice' if trial.conditions.twice else '--after'} ran {shown(trial.test)} only "
            f"{times}. Take out what drops or skips its next execution, and have the test clean up "
            "after itself."
        )
    return ""


def shim_not_loaded(trial: Trial) -> str:
    return (
        f"The preloaded file {shown(trial.conditions.preload)} did not load. "
        "Take out the setting or the hook that keeps it from the test's process."
    )


def _not_first(name: str, seen: Observation) -> str:
    outcomes = {outcome for test, outcome in seen.reported.items() if is_named(test, name)}
    if not outcomes:
        return (
            f"{shown(name)} was to run first, and is not in the report. Keep it running under "
            "that name, or record its new one with Flake-move."
        )
    if outcomes == {"skipped"}:
        return f"{shown(name)} was to run first, and was skipped. Take out what skips it."
    return (
        f"{shown(name)} was to run first, and did not run before the test. "
        "Take out what orders the tests otherwise, or keeps it from starting."
    )
