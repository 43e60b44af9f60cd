"""Whether the conditions took effect in a run, told from its report and what its shim left."""

from collections import Counter
from collections.abc import Mapping, Sequence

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


def ran_first(trial: Trial, seen: Observation) -> dict[str, RunOutcome]:
    """Those of the tests to run first that did, with their outcomes."""
    return {
        test: seen.reported[test]
        for test in _before(trial, seen.executions)
        if any(is_named(test, name) for name in trial.conditions.after)
    }


def unmet(trial: Trial, seen: Observation, usual: Mapping[str, RunOutcome]) -> str:
    """Which order took no effect, if any. `usual` is what ran first on the parent."""
    ran = ran_first(trial, seen)
    for name in trial.conditions.after:
        own = [test for test in ran if is_named(test, name)]
        expected = [test for test in usual if is_named(test, name)]
        # A test may be renamed inside a file that runs first, but not skipped or dropped.
        lost = [test for test in expected if test not in ran]
        lost = [test for test in lost if len(own) < len(expected) or test in seen.reported]
        if lost or not (own or is_named(trial.test, name)):
            return _not_first(lost[0] if lost else name, seen)
    own_runs = Counter(test for test in seen.executions if names_test(trial.test, "", test))
    if trial.conditions.twice and any(n < 2 * trial.conditions.copies for n in own_runs.values()):
        return (
            f"--twice ran {shown(trial.test)} only once. Take out what drops or skips its "
            "second execution, and have the test clean up after itself."
        )
    return ""


def shim_not_loaded(trial: Trial) -> str:
    return (
        f"The shim {shown(trial.conditions.preload)} did not load. "
        "Take out the setting or the hook that keeps it from the test's process."
    )


def _before(trial: Trial, executions: Sequence[str]) -> list[str]:
    own = [at for at, test in enumerate(executions) if names_test(trial.test, "", test)]
    earlier = executions[: own[-1]] if own else executions
    return [t for t in earlier if not names_test(trial.test, "", t) and not is_outside(t)]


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
