"""Whether a fix changes the packages that a worktree would borrow, and what installs them."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path, PurePosixPath

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks.base import Project
from flakewarden.bot.runner.frameworks.node import NODE
from flakewarden.bot.runner.frameworks.python import PYTHON
from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.bot.runner.harness.advice import flag_or_policy
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.semantic import compare
from flakewarden.checks.semantic.data import parse_json_with_comments, parse_toml
from flakewarden.checks.semantic.form import DoesNotParse, TooLarge, decode

# Go, Rust and Maven resolve each side's own, so only these two lend the checkout's.
_MANIFESTS = {
    PYTHON: re.compile(
        r"(?:^|/)(?:[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in|lock)"
        r"|requirements/[^/]+\.(?:txt|in)|(?:uv|poetry|pdm|Pipfile)\.lock|Pipfile"
        r"|pylock[^/]*\.toml|pyproject\.toml|setup\.(?:py|cfg)|environment\.ya?ml)$"
    ),
    NODE: re.compile(
        r"(?:^|/)(?:(?:package|package-lock|npm-shrinkwrap)\.json|yarn\.lock"
        r"|pnpm-(?:lock|workspace)\.yaml|bun\.lockb?)$"
    ),
}
_NOT_THE_PROJECTS = re.compile(r"(?:^|/)(?:docs?|(?:__)?fixtures(?:__)?|testdata)/")
_PYPROJECT_KEYS = (
    *("project.dependencies", "project.optional-dependencies", "dependency-groups", "tool.uv"),
    *("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group"),
    "tool.pdm.dev-dependencies",
)
_PACKAGE_KEYS = (
    *("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"),
    *("overrides", "resolutions", "pnpm"),
)
_PIN = re.compile(
    r"(?<![\w.-])[\w.-]++(?:\[[\w, -]*+\])?(?>[ ,]*+(?:[=<>!~]=|[<>]) *+\d[\w.*]*+)++"
)
# Of the files that hold much else too, the part that names packages.
_NAMING_PACKAGES: dict[str, Callable[[str], object]] = {
    "pyproject.toml": lambda text: _values(parse_toml(text), _PYPROJECT_KEYS),
    "package.json": lambda text: _values(parse_json_with_comments(text or "{}"), _PACKAGE_KEYS),
    **dict.fromkeys(
        ("setup.py", "setup.cfg"),
        lambda text: {pin.replace(" ", "") for pin in _PIN.findall(re.sub("#.*", "", text))},
    ),
}

_PIP = "python3 -m venv .venv && .venv/bin/pip install"
# By the lock file at or above the manifest.
_INSTALLERS: dict[Toolchain, dict[str, str]] = {
    PYTHON: {
        "uv.lock": "uv sync --frozen",
        "poetry.lock": "POETRY_VIRTUALENVS_IN_PROJECT=1 poetry install",
        "pdm.lock": "pdm sync",
        "Pipfile": "PIPENV_VENV_IN_PROJECT=1 pipenv install --dev",
    },
    NODE: {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install --frozen-lockfile",
        **dict.fromkeys(("bun.lock", "bun.lockb"), "bun install --frozen-lockfile"),
        **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json"), "npm ci"),
    },
}
_INSTALLING = {
    PYTHON: re.compile(r"(?<![\w.-])(?:uv run(?!.*--no-sync)|uv sync|tox|nox|hatch)(?![\w.-])"),
    NODE: re.compile(
        r"(?<![\w.-])(?:(?:npm|pnpm|yarn|bun)(?: +-\S+(?: +[^\s-]\S*)??)*?"
        r" +(?:ci|i|install)(?![\w:-])"
        r"|yarn(?: +--\S+)* *(?:$|[;&|)]))"
    ),
}
_PATCHING = re.compile(r"(?<![\w.-])patch-package(?![\w.-])")


@dataclass(frozen=True)
class ChangedPackages:
    """A cause that changes one language's packages, so that no side may borrow the checkout's."""

    path: str
    toolchain: Toolchain
    install: str  # a set-up that gives a side its own
    suite: str

    def refusal(self, cause: str) -> BadInput:
        return BadInput(
            f"the fix changes dependencies in {self.path}, and {cause}, so both sides would run "
            f"on the same packages. To install each side's own, "
            f"{flag_or_policy(self.suite, 'setup', self.install)}. "
            "If that file is no part of the fix, leave it out of the causes"
        )


def installs_own(toolchain: Toolchain, command: str) -> bool:
    """Whether the command plainly installs the project's packages where it is run."""
    return _INSTALLING[toolchain].search(command) is not None


def check_set_up(set_up: str, project: Project, suite: str, directory: str) -> None:
    """Raises BadInput if it would edit the packages that the checkout lends to every side."""
    folder = project.root / directory
    lent = (at / "node_modules" for at in (folder, *folder.parents))
    if not any(map(Path.is_dir, lent)):
        return
    commands = _with_scripts(set_up, project, directory)
    installs = any(installs_own(NODE, command) for command in commands)
    if not installs and any(map(_PATCHING.search, commands)):
        install = _install(NODE, f"{directory}/package.json", project.files, directory)
        raise BadInput(
            "the set-up runs patch-package and installs nothing, so it would edit this checkout's "
            "own node_modules, for both sides at once. To install each side's own first, "
            + flag_or_policy(suite, "setup", f"({install}) && {set_up}")
        )


def _with_scripts(command: str, project: Project, directory: str) -> list[str]:
    """The command, with each package script and each line of a shell script that it leads to."""
    try:
        manifest = decode(project.read(posixpath.normpath(f"{directory}/package.json")))
        [scripts] = _values(parse_json_with_comments(manifest or "{}"), ["scripts"])
    except (DoesNotParse, TooLarge):
        scripts = None
    found = [command]
    for line in found:
        for word in re.findall(r"[\w./:-]+", line):
            texts = _values(scripts, (word, f"pre{word}", f"post{word}"))
            path = posixpath.normpath(f"{directory}/{word}")
            if path.endswith(".sh") and path in project.files:
                texts += re.sub("#.*", "", project.read(path).decode(errors="replace")).splitlines()
            found += (text for text in texts if isinstance(text, str) and text not in found)
    return found


def changed_packages(
    checkout: Checkout,
    commits: Iterable[str],
    causes: Iterable[str],
    toolchains: Collection[Toolchain],
    suite: str,
    directory: str,
) -> tuple[ChangedPackages, ...]:
    """At most one for each of these toolchains. `commits` are the fix and its parent."""
    found: dict[Toolchain, ChangedPackages] = {}
    fix, *others = commits
    for path in causes:
        toolchain = next((one for one in _MANIFESTS if _MANIFESTS[one].search(path)), None)
        if toolchain not in toolchains or toolchain in found or toolchain is None:
            continue
        if _NOT_THE_PROJECTS.search(posixpath.relpath(path, directory)):
            continue
        after = read_file(checkout, fix, path)
        if any(_differ(path, read_file(checkout, other, path), after) for other in others):
            install = _install(toolchain, path, checkout.files(fix, ""), directory)
            found[toolchain] = ChangedPackages(path, toolchain, install, suite)
    return tuple(found.values())


def _differ(path: str, before: bytes | None, after: bytes | None) -> bool:
    if before == after or compare(path, before, after).verdict == "not-semantic":
        return False
    part = _NAMING_PACKAGES.get(PurePosixPath(path).name)
    try:
        return part is None or part(decode(before or b"")) != part(decode(after or b""))
    except (DoesNotParse, TooLarge):
        return True


def _values(table: object, keys: Iterable[str]) -> list[object]:
    def inside(value: object, name: str) -> object:
        return value.get(name) if isinstance(value, Mapping) else None

    return [reduce(inside, key.split("."), table) or None for key in keys]


def _install(toolchain: Toolchain, path: str, files: Collection[str], directory: str) -> str:
    file = PurePosixPath(path)
    typed, folder = (shlex.quote(posixpath.relpath(one, directory)) for one in (file, file.parent))
    if toolchain is PYTHON and file.suffix in (".yml", ".yaml"):
        return f"conda env create --prefix .venv --file {typed}"
    if "constraints" in file.name:
        return f"{_PIP} -c {typed} -e ."
    if "requirements" in path or file.name.startswith("pylock"):
        return f"{_PIP} -r {typed}"
    for above in file.parents:
        for lock, command in _INSTALLERS[toolchain].items():
            if str(above / lock) in files:
                return _in_folder(shlex.quote(posixpath.relpath(above, directory)), command)
    if toolchain is NODE:
        return _in_folder(folder, "npm install")
    return f"{_PIP} -e {folder if folder == '.' else f'./{folder}'}"


def _in_folder(folder: str, command: str) -> str:
    return command if folder == "." else f"cd {folder} && {command}"
