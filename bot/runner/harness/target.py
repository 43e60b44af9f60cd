"""From a test's name to its framework, and the command and folder that run it."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks import FRAMEWORKS, TOOLCHAINS
from flakewarden.bot.runner.frameworks.base import Framework, Project
from flakewarden.bot.runner.frameworks.commands import frameworks_in
from flakewarden.bot.runner.harness.advice import own_command
from flakewarden.bot.runner.harness.finding import (
    MOST_FILES,
    NotDriven,
    any_test_file,
    files_mentioning,
    test_files_in,
    toolchain_of,
)
from flakewarden.bot.runner.harness.manifests import (
    ChangedPackages,
    changed_packages,
    check_set_up,
    installs_own,
)
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, Policy
from flakewarden.checks.gate.policy.model import Suite
from flakewarden.checks.identity.ids import OUTSIDE, TestId, is_outside
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.runs.abilities import OF_ANY_COMMAND, Ability
from flakewarden.checks.text.documents import shown
from flakewarden.checks.text.quoting import repository_path

JUNIT, SEED = "{junit}", "{seed}"


@dataclass(frozen=True, kw_only=True)
class Target:
    """What the harness is to run, and how."""

    test: str
    file: str | None  # None where the name does not say
    files: tuple[str, ...]  # those that may hold the test
    framework: Framework | None  # None for a command that is run as it stands
    command: str
    setup: str | None  # the suite's
    directory: str
    changed_packages: tuple[ChangedPackages, ...] = ()

    @property
    def abilities(self) -> Ability:
        return self.framework.abilities if self.framework else OF_ANY_COMMAND


def find_target(
    checkout: Checkout,
    commits: list[str],
    test: str,
    suite_name: str,
    policy: Policy,
    conditions: Conditions,
    causes: Iterable[str] = (),
) -> Target:
    """The target for a test, or for the whole suite if the name is empty.

    The test's file may be in any of the commits. The framework is told from the first.
    Raises BadInput if the causes or the set-up change packages that nothing would install.
    """
    project = project_at(checkout, commits)
    name, tracked = TestId.parse(test), project.files
    file = name.container if name.container in tracked else None
    suite = policy.suites.get(suite_name, Suite())
    command, framework = conditions.command or suite.command, None
    directory = repository_path(suite.directory) or "."
    files: list[str] = []
    if command and (conditions.command or JUNIT in command):
        _check_own_command(command, conditions)
        if conditions.order_seed is None:  # a suite's command also serves jobs with no conditions
            command = command.replace(SEED, "0")
    else:
        try:
            framework, found_in, files = _find(checkout, commits[0], project, test, suite)
        except NotDriven as error:
            raise BadInput(f"{error}. {own_command(suite_name, tracked)}") from error
        if not command and "directory" not in suite.model_fields_set:
            directory = found_in
        command = command or framework.command
        _check_abilities(framework, conditions)
        for first in conditions.after:
            _check_run_first(first, project, framework)
    toolchains = [framework.toolchain] if framework else TOOLCHAINS
    changed = changed_packages(checkout, commits, causes, toolchains, suite_name, directory)
    for one in changed:
        if not (suite.setup or conditions.setup or installs_own(one.toolchain, command)):
            raise one.refusal("no set-up installs them")
    if set_up := " && ".join(filter(None, (suite.setup, conditions.setup))):
        check_set_up(set_up, project, suite_name, directory)
    return Target(
        test=test,
        file=file,
        files=tuple(files),
        framework=framework,
        command=command,
        setup=suite.setup,
        directory=directory,
        changed_packages=changed,
    )


def project_at(checkout: Checkout, commits: list[str]) -> Project:
    """It has the files of all the commits, and reads those of the first."""
    tracked = {path for commit in commits for path in checkout.files(commit, "")}
    read = cache(lambda path: read_file(checkout, commits[0], path) or b"")
    return Project(root=checkout.root, files=tracked, read=read)


def place_of(project: Project, file: str, suite: Suite) -> tuple[Framework, str]:
    """The framework that runs a file of tests, and the folder that is set up for it."""
    return _detect(project, file, _owner(project, TestId(file), [file]) or _framework_of(suite))


def _find(
    checkout: Checkout, commit: str, project: Project, test: str, suite: Suite
) -> tuple[Framework, str, list[str]]:
    """The test's framework, the folder that is set up for it, and the files that may hold it."""
    name, tracked = TestId.parse(test), project.files
    file = name.container if name.container in tracked else None
    located = None if file else _located(project, name, suite)
    if located:
        files = located[1]
    elif not test or test == OUTSIDE:
        files = [any_test_file(path for path in tracked if may_hold(suite, path))]
    elif is_outside(test) and not file:
        files = test_files_in(name.container, tracked)
    else:
        files = [file] if file else files_mentioning(checkout, commit, name, tracked)
    own = located[0] if located else _owner(project, name, files)
    return *_detect(project, files[0], own or _framework_of(suite)), files


def choose_suite(test: str, policy: Policy) -> str:
    """The policy's suite that the test's file is in, or "" if there is none."""
    name = TestId.parse(test)
    file, own = name.container, _recognised(name)
    depths = {
        key: len(PurePosixPath(suite.directory).parts)
        for key, suite in policy.suites.items()
        if may_hold(suite, file) or (len(policy.suites) == 1 and not toolchain_of(file))
        if not own or _framework_of(suite) in (None, own)
    }
    deepest = [key for key, depth in depths.items() if depth == max(depths.values())]
    if len({policy.suites[key] for key in deepest}) > 1:
        raise BadInput(f"the test may be in the suites {', '.join(deepest)}: pass --suite")
    return deepest[0] if len(deepest) == 1 else ""


def may_hold(suite: Suite, file: str) -> bool:
    framework, toolchain = _framework_of(suite), toolchain_of(file)
    fits = not framework or (
        toolchain is framework.toolchain if toolchain else framework.runs_other_files
    )
    return fits and PurePosixPath(file).is_relative_to(suite.directory)


def _framework_of(suite: Suite) -> Framework | None:
    """The one that the suite names, or that its command does."""
    if suite.runner:
        return FRAMEWORKS[suite.runner]
    try:
        named = frameworks_in(shlex.split(suite.command or ""))
    except ValueError:
        return None
    return min(named, key=lambda one: one.name, default=None)


def _recognised(test: TestId) -> Framework | None:
    return next((one for one in FRAMEWORKS.values() if one.recognises(test)), None)


def _owner(project: Project, test: TestId, files: list[str]) -> Framework | None:
    """The framework that the name or its files show, whatever else their folder is set up for."""
    if recognised := _recognised(test):
        return recognised
    owners = {
        next((one for one in FRAMEWORKS.values() if one.owns(project, file)), None): file
        for file in files[:MOST_FILES]
    }
    if len(owners) > 1 and not is_outside(str(test)):
        raise BadInput(f"{shown(str(test))} may be in {' or '.join(owners.values())}: name one")
    return next(iter(owners))


def _check_abilities(framework: Framework, conditions: Conditions) -> None:
    for name, is_asked, ability in (
        ("after", conditions.after, Ability.RUN_AFTER),
        ("twice", conditions.twice, Ability.TWICE),
        ("order-seed", conditions.order_seed is not None, Ability.SHUFFLE),
    ):
        if is_asked and ability not in framework.abilities:
            raise BadInput(f"the condition `{name}` cannot steer {framework.label}: leave it out")


def _check_own_command(command: str, conditions: Conditions) -> None:
    if JUNIT not in command:  # only the flag can lack it
        raise BadInput(f"--command needs {JUNIT} where it names the JUnit report that it writes")
    if conditions.after or conditions.twice:
        raise BadInput(
            "the conditions `after` and `twice` cannot steer a command that is run as it stands: "
            "leave them out, and name those tests in the command"
        )
    if conditions.order_seed is not None and SEED not in command:
        raise BadInput(
            f"the condition `order-seed` needs {SEED} where the command takes its seed: "
            f"add that to the suite's `command` in {POLICY_PATH}, or to --command"
        )
    if conditions.order_seed is None and SEED in (conditions.command or ""):
        raise BadInput(f"{SEED} in --command goes with --order-seed")


def _located(project: Project, test: TestId, suite: Suite) -> tuple[Framework, list[str]] | None:
    """The framework that knows a name which starts with no file, and the files that it is in."""
    named = _framework_of(suite)
    found = (
        (one, one.locate(project, test)) for one in ([named] if named else FRAMEWORKS.values())
    )
    return next((pair for pair in found if pair[1]), None) if test.container else None


def _check_run_first(name: str, project: Project, framework: Framework) -> None:
    path, tracked = TestId.parse(name).container, project.files
    if framework.locate(project, TestId.parse(name)):
        return
    if path not in tracked and not any(file.startswith(f"{path}/") for file in tracked):
        raise BadInput(
            f"the test to run first, {shown(name)}, must start with a file or folder of the "
            "repository"
        )


def _detect(project: Project, file: str, named: Framework | None) -> tuple[Framework, str]:
    """The file's framework, unless that is known, and the nearest folder that is set up for it."""
    toolchain = toolchain_of(file)
    alike = (one for one in FRAMEWORKS.values() if one.toolchain is toolchain)
    possible = [named] if named else [one for one in alike if one.owns(project, file) is None]
    for folder in map(str, PurePosixPath(file).parents):
        certainties = {one: one.certainty(project, folder) for one in reversed(possible)}
        if any(certainties.values()):
            return max(certainties, key=certainties.__getitem__), folder
    if named:
        return named, "."
    raise NotDriven(
        f"cannot tell which framework runs {file}. If it is one that Flakewarden drives, "
        f"name it as the suite's `runner` in {POLICY_PATH}"
    )
