"""A fix to a dependency runs on each side's own packages, or stops and says how."""

import ensurepip
import json
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks import TOOLCHAINS
from flakewarden.bot.runner.frameworks.node import NODE
from flakewarden.bot.runner.harness.manifests import changed_packages, installs_own
from flakewarden.bot.runner.harness.target import find_target
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from tests.door import COMMAND, SHELL_TEST, TEST, one_test, shell_test

PIP = "python3 -m venv .venv && .venv/bin/pip install"


def package(**keys):
    return json.dumps({"name": "shop", "version": "1.0.0", **keys})


def needs(version):
    return f'[project]\nname = "shop"\ndependencies = ["dep=={version}"]\n'


CHANGES = [
    ("requirements.txt", "dep==1", "dep==2", f"{PIP} -r requirements.txt"),
    ("requirements/dev.txt", "dep==1", "dep==2", f"{PIP} -r requirements/dev.txt"),
    ("a/pyproject.toml", needs(1), needs(2), f"{PIP} -e ./a"),
    ("b/pyproject.toml", needs(1), needs(1) + "[tool.ruff]\nfix = true", None),
    ("c/uv.lock", "a = 1", "a = 2", "cd c && uv sync --frozen"),
    ("d/setup.py", "f(a=['dep>=1,<2'])", "f(a=['dep>=1,<3'])", f"{PIP} -e ./d"),
    ("e/setup.py", "f(a=['dep>=1'], version='1')", "f(a=['dep>=1'], version='2')", None),
    ("f/requirements.txt", "dep==1", "dep==1  # why", None),
    ("docs/requirements.txt", "sphinx==1", "sphinx==2", None),
    ("g/package.json", package(), package(dependencies={"a": "1"}), "cd g && npm install"),
    ("h/package.json", package(), package(scripts={"test": "jest -i"}), None),
    ("i/yarn.lock", "a 1", "a 2", "cd i && yarn install --frozen-lockfile"),
    ("go.mod", "require a v1", "require a v2", None),
]


def test_which_causes_change_packages_and_what_installs_them(project):
    parent, fix = (project.commit({row[0]: row[side] for row in CHANGES}) for side in (1, 2))

    def install(path):
        found = changed_packages(Checkout(project.root), [fix, parent], [path], TOOLCHAINS, "", ".")
        return found[0].install if found else None

    assert {row[0]: install(row[0]) for row in CHANGES} == {row[0]: row[3] for row in CHANGES}


def test_which_commands_plainly_install_nodes_packages():
    plain = ["npm ci", "(cd a; npm i)", "pnpm --dir a install", "yarn", "yarn --immutable && make"]
    others = ["npm run ci", "npm run build", "yarn build", "npm install-test:x", "make install"]
    assert [one for one in plain + others if installs_own(NODE, one)] == plain


def wheel(folder, version):
    record = f"dep-{version}.dist-info"
    with zipfile.ZipFile(folder / f"dep-{version}-py3-none-any.whl", "w") as made:
        made.writestr("dep.py", f"VERSION = {version}\n")
        made.writestr(f"{record}/METADATA", f"Metadata-Version: 2.1\nName: dep\nVersion: {version}")
        made.writestr(f"{record}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        made.writestr(f"{record}/RECORD", "")


@pytest.fixture
def pinned(door):
    """A fix that only moves a pin. The user's environment has the parent's, and pytest."""
    for version in (1, 2):
        wheel(door.outside, version)
    users = door.outside / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", users], check=True)
    [site] = users.glob("lib/*/site-packages")
    (site / "ours.pth").write_text(str(Path(pytest.__file__).parents[1]))
    zipfile.ZipFile(door.outside / "dep-1-py3-none-any.whl").extractall(site)
    (users / "bin/pip").write_text(f'#!/bin/sh\nexec {users}/bin/python -m pip "$@"')
    (users / "bin/pip").chmod(0o755)
    door.settings |= {
        "PATH": f"{users / 'bin'}:{door.environment()['PATH']}",
        "VIRTUAL_ENV": str(users),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(door.outside),
    }
    test = one_test("assert dep.VERSION == 2", "import dep")
    door.history(test | {"requirements.txt": "dep==1\n"}, {"requirements.txt": "dep==2\n"})
    return site


def test_a_pin_stops_before_any_run_and_a_set_up_gives_each_side_its_own(door, pinned):
    stopped = door.call(TEST)
    assert (stopped.returncode, door.attempts()) == (2, ())
    line = f'`setup = "{PIP} -r requirements.txt"` under `[suites.tests]`'
    assert line in stopped.stderr
    idle = door.call(TEST, "--setup", "true")
    assert (idle.returncode, door.attempts()) == (2, ())
    assert "the set-up installs none" in idle.stderr

    assert f"`--setup '{PIP} -r requirements.txt'`" in stopped.stderr
    # What that leaves, without the seconds that pip takes to install itself.
    unpack = "python3 -m zipfile -e $OUTSIDE/dep-$(cut -c6 requirements.txt)-* .venv/lib/*/site-*"
    answer = door.reproduce(TEST, "--setup", f"python3 -m venv --without-pip .venv && {unpack}")

    assert (answer["reason"], answer["look"]) == ("accepted", 1)
    assert (pinned / "dep.py").read_text() == "VERSION = 1\n"


def test_a_bare_pip_installs_into_the_side_and_not_into_the_users_environment(door, pinned):
    # Python's own copy of pip, which Debian keeps apart.
    folder = sysconfig.get_config_var("WHEEL_PKG_DIR") or Path(ensurepip.__path__[0], "_bundled")
    zipfile.ZipFile(next(Path(folder).glob("pip-*.whl"))).extractall(pinned)
    door.commit(shell_test("python -c 'import dep; exit(dep.VERSION != 2)'"))
    parent = door.commit({"requirements.txt": "dep==1\n"})
    door.commit({"requirements.txt": "dep==2\n"})
    flags = "--parent", parent, "--command", COMMAND, "--setup", "pip install -r requirements.txt"

    assert door.reproduce(SHELL_TEST, *flags)["reason"] == "accepted"
    assert (pinned / "dep.py").read_text() == "VERSION = 1\n"


def tarball(folder, version):
    files = {
        "package.json": package(name="dep", version=f"{version}.0.0", bin={f"dep{version}": "a"}),
        "a": f"#!/bin/sh\necho {version}\n",
    }
    with tarfile.open(folder / f"dep-{version}.tgz", "w:gz") as made:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            made.addfile(entry, BytesIO(text.encode()))
    return {"package.json": package(dependencies={"dep": f"file:{folder}/dep-{version}.tgz"})}


@pytest.mark.parametrize("cause", ["package.json", "a.sh"], ids=["own", "lent"])
def test_npm_behind_a_script_never_writes_to_the_users_packages(door, node_modules, cause):
    door.settings |= {"npm_config_offline": "true", "npm_config_audit": "false"}
    old, new = tarball(door.outside, 1), tarball(door.outside, 2)
    files = {".gitignore": "node_modules", "install.sh": "npm install --no-package-lock"}
    door.write(old | files)
    assert door.shell("sh install.sh").returncode == 0
    door.history(shell_test("dep2") | {"a.sh": "a"}, new | {"a.sh": "b"})
    installed = sorted((door.root / "node_modules").rglob("*"))

    flags = "--command", COMMAND, "--setup", "sh install.sh", "--cause", cause
    assert door.reproduce(SHELL_TEST, *flags)["reason"] == "accepted"

    assert sorted((door.root / "node_modules").rglob("*")) == installed
    assert door.shell("node_modules/.bin/dep1").stdout == "1\n"


@pytest.mark.parametrize(
    ("set_up", "is_refused"),
    [
        ("npx patch-package", True),
        ("npm run build", True),
        ("sh patch.sh", True),
        ("npm ci && npx patch-package", False),
        ("sh install.sh", False),
        ("npm run lint", False),
    ],
)
def test_a_set_up_may_patch_only_packages_that_it_installs(project, set_up, is_refused):
    scripts = {"prebuild": "npm run patch", "patch": "patch-package", "lint": "npm run lint"}
    files = {"package.json": package(scripts=scripts), "package-lock.json": "{}"}
    files |= {"patch.sh": "# after npm ci\nnpm run patch", "install.sh": "npm ci\nsh patch.sh"}
    commits, asked = [project.commit(files)], Conditions(command=COMMAND, setup=set_up)
    (project.root / "node_modules").mkdir()
    advice = re.escape(f"--setup '(npm ci) && {set_up}'")
    with pytest.raises(BadInput, match=advice) if is_refused else nullcontext():
        find_target(Checkout(project.root), commits, SHELL_TEST, "", Policy(), asked)
