"""From a test's name to its file, its runner, and the command and folder that run it."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.frameworks import runners_in
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, Policy
from flakewarden.checks.gate.policy.model import Suite
from flakewarden.checks.identity.ids import SCRIPT_FILE, TestId
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.text.documents import shown
from flakewarden.checks.text.quoting import repository_path

JUNIT, SEED = "{junit}", "{seed}"
PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
_COMMANDS = {"pytest": "python -m pytest", "jest": "jest", "vitest": "vitest"}
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$|[./_](test|spec)s?[._]")
_OWN_COMMAND = f"for another runner, pass --command 'CMD {JUNIT}'"


@dataclass(frozen=True, kw_only=True)
class Target:
    test: str
    file: str | None  # None where the name does not say
    files: tuple[str, ...]  # those that may hold the test
    runner: str  # pytest, jest or vitest; empty for a command that is run as it stands
    command: str
    setup: str | None  # the suite's
    directory: str


def find_target(
    checkout: Checkout,
    commits: list[str],
    test: str,
    suite_name: str,
    policy: Policy,
    conditions: Conditions,
) -> Target:
    """The test's file may be in any of the commits. The runner is told from the first.

    An empty name stands for the whole suite.
    """
    tracked = {path for commit in commits for path in checkout.files(commit, "")}
    file = TestId.parse(test).container if TestId.parse(test).container in tracked else None
    suite = policy.suites.get(suite_name, Suite())
    command, runner = conditions.command or suite.command, ""
    directory = repository_path(suite.directory) or "."
    files: list[str] = []
    if command and (conditions.command or JUNIT in command):
        _check_own_command(command, conditions)
    else:
        if not test:
            files = [_any_test_file(suite, tracked)]
        else:
            files = [file] if file else _files_mentioning(checkout, commits[0], test, tracked)
        runner, found_in = _detect(checkout, commits[0], files[0], suite, tracked)
        if not command and "directory" not in suite.model_fields_set:
            directory = found_in
        for name in conditions.after:
            _check_run_first(name, tracked)
    return Target(
        test=test,
        file=file,
        files=tuple(files),
        runner=runner,
        command=command or _COMMANDS[runner],
        setup=suite.setup,
        directory=directory,
    )


def choose_suite(test: str, policy: Policy) -> str:
    """The policy's suite that the test's file is in, or "" if there is none."""
    file = TestId.parse(test).container
    depths = {
        name: len(PurePosixPath(suite.directory).parts)
        for name, suite in policy.suites.items()
        if _may_hold(suite, file) or (len(policy.suites) == 1 and not _is_source(file))
    }
    deepest = [name for name, depth in depths.items() if depth == max(depths.values())]
    if len({policy.suites[name] for name in deepest}) > 1:
        raise BadInput(f"the test may be in the suites {', '.join(deepest)}: pass --suite")
    return deepest[0] if len(deepest) == 1 else ""


def _may_hold(suite: Suite, file: str) -> bool:
    runner = _runner_of(suite)
    fits = not runner or (runner == "pytest") != bool(SCRIPT_FILE.fullmatch(file))
    return fits and PurePosixPath(file).is_relative_to(suite.directory)


def _runner_of(suite: Suite) -> str | None:
    try:
        named = runners_in(shlex.split(suite.command or "")) & _COMMANDS.keys()
    except ValueError:
        named = set()
    return suite.runner or min(named, default=None)


def _check_own_command(command: str, conditions: Conditions) -> None:
    if JUNIT not in command:
        raise BadInput(f"--command needs {JUNIT} where it names the JUnit report that it writes")
    if conditions.after or conditions.twice:
        raise BadInput(
            "--after and --twice cannot steer a command that is run as it stands: "
            "name those tests in the command"
        )
    if (conditions.order_seed is not None) != (SEED in command):
        raise BadInput(f"--order-seed goes with {SEED} in the command, and {SEED} with it")


def _any_test_file(suite: Suite, tracked: Collection[str]) -> str:
    files = sorted(path for path in tracked if _is_test_file(path) and _may_hold(suite, path))
    if not files:
        raise BadInput("found no pytest, jest or vitest file: name one test with --test")
    if len({file.endswith(".py") for file in files}) > 1:
        raise BadInput("there are Python and JavaScript tests: pick with --suite, or --test")
    return files[0]


def _is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path)) and _is_source(path)


def _is_source(path: str) -> bool:
    return path.endswith(".py") or bool(SCRIPT_FILE.fullmatch(path))


def _files_mentioning(
    checkout: Checkout, commit: str, test: str, tracked: Collection[str]
) -> list[str]:
    """For a part of a name. The report of a first run then shows the whole names."""
    if ending := sorted(
        path for path in tracked if path.endswith(f"/{TestId.parse(test).container}")
    ):
        return ending
    title = TestId.parse(test).title.partition("[")[0]
    try:
        listing = checkout.git("grep", "-zliF", "-e", title, commit).split("\0")
    except GitFailed:
        listing = []
    files = [path for row in listing if _is_test_file(path := row.partition(":")[2])]
    if not files:
        raise BadInput(f"no pytest, jest or vitest file has a test {shown(test)}; {_OWN_COMMAND}")
    if len(files) > 20 or len({file.endswith(".py") for file in files}) > 1:
        raise BadInput(f"{shown(test)} may be in {len(files)} files, such as {files[0]}: name one")
    return files


def _check_run_first(name: str, tracked: Collection[str]) -> None:
    path = TestId.parse(name).container
    if path not in tracked and not any(file.startswith(f"{path}/") for file in tracked):
        raise BadInput(f"--after {shown(name)} must start with a file or folder of the repository")


def _detect(
    checkout: Checkout, commit: str, file: str, suite: Suite, tracked: Collection[str]
) -> tuple[str, str]:
    """The runner, and the nearest folder that configures it."""
    named = _runner_of(suite)
    folders = [str(folder) for folder in PurePosixPath(file).parents]
    if named == "pytest" or (not named and file.endswith(".py")):
        projects = (at for at in folders for name in PYTHON_PROJECT if _in(at, name) in tracked)
        return "pytest", next(projects, ".")
    for folder in folders if SCRIPT_FILE.fullmatch(file) else ():
        for runner in _node_runners(checkout, commit, folder, tracked):
            if named in (None, runner):
                return runner, folder
    if named:
        return named, "."
    raise BadInput(
        f"cannot tell which runner runs {file}: name it under [suites] in {POLICY_PATH}, "
        f"or, {_OWN_COMMAND}"
    )


def _node_runners(
    checkout: Checkout, commit: str, folder: str, tracked: Collection[str]
) -> Iterator[str]:
    """Those that the folder shows a sign of, the surest first."""
    runners = ("vitest", "jest")
    for runner in runners:
        if any(path.startswith(_in(folder, f"{runner}.config.")) for path in tracked):
            yield runner
    manifest = read_file(checkout, commit, _in(folder, "package.json")) or b""
    for shape in (r'"test"\s*:\s*"[^"]*\b{}\b', r'"{}"\s*:', r"\b{}\b"):
        yield from (one for one in runners if re.search(shape.format(one).encode(), manifest))
    if folder == ".":
        yield from (one for one in runners if (checkout.root / "node_modules" / one).is_dir())


def _in(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")
