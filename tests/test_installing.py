"""Builds and installs Flakewarden as users do, outside the checkout.

Nothing is downloaded: the packages come from uv's cache, which `uv sync` has filled.
"""

import gzip
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import distributions

import pytest

from tests.conftest import ROOT
from tests.jobs import FEW_PLUGINS, leases
from tests.project import Project

UV = os.environ.get("UV") or shutil.which("uv") or ROOT / ".tools/bin/uv"
FOLDERS = ("bot", "checks", "handlers")
JUNK = ("bot/__pycache__/x.pyc", "bot/.env", "deploy/app.env", "tests/node/node_modules/x/a.js")
MOST_PACKAGES, MOST_BYTES = 15, 30_000_000


def call(*words, cwd=None, env=None):
    env = {**os.environ, **(env or {})}
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def files():
    """The working tree's files that git would track."""
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in listed.split("\0") if name and os.path.lexists(ROOT / name)]


@pytest.fixture(scope="module")
def repository(tmp_path_factory, files):
    """The working tree as a commit."""
    made = Project(tmp_path_factory.mktemp("source") / "flakewarden")
    for name in files:
        if not name.startswith((".tools", "tests/")):
            (made.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, made.root / name, follow_symlinks=False)
    made.commit()
    return made.root


@pytest.fixture(scope="module")
def built(tmp_path_factory, repository):
    """The sdist and the wheel made from it, in a used clone whose links are plain text."""
    clone = tmp_path_factory.mktemp("clone")
    call("git", "clone", "--config", "core.symlinks=false", repository, clone)
    for name in JUNK:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).touch()
    call(UV, "build", "--offline", "--python", sys.executable, cwd=clone)
    [sdist], [wheel] = clone.glob("dist/*.tar.gz"), clone.glob("dist/*.whl")
    return sdist, wheel


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory, repository):
    """An environment with the base install."""
    home = tmp_path_factory.mktemp("tool")
    is_git = request.param == "git"
    source = f"git+{repository.as_uri()}" if is_git else request.getfixturevalue("built")[1]
    # The cache has the locked packages, but may lack the index that would resolve them.
    locked = ("--frozen", "--no-dev", "--no-install-project", "--python", sys.executable)
    call(
        UV, "sync", "--offline", *locked, cwd=repository, env={"UV_PROJECT_ENVIRONMENT": str(home)}
    )
    call(
        UV, "pip", "install", "--offline", "--compile-bytecode", "--python", home, source, cwd=home
    )
    return home


def site_of(home):
    [site] = home.glob("lib/*/site-packages")
    return site


def expected_files(files):
    """What the package holds: the three folders, and the files that make them one."""
    inside = {f"flakewarden/{name}": name for name in files if name.partition("/")[0] in FOLDERS}
    top = {name.removeprefix("src/"): name for name in files if name.startswith("src/")}
    paths = {installed: ROOT / name for installed, name in (inside | top).items()}
    return {installed: path.read_bytes() for installed, path in paths.items() if path.is_file()}


def test_the_wheel_holds_every_file_and_no_other(built, files):
    with zipfile.ZipFile(built[1]) as wheel:
        found = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    assert found == expected_files(files)
    assert b"default_permissions" in found["flakewarden/bot/shipped/app.yml"]
    assert "flakewarden/py.typed" in found


def test_the_sdist_holds_no_junk_and_no_link(built):
    with tarfile.open(built[0]) as sdist:
        names = {member.name.partition("/")[2] for member in sdist}
    links = {"bot/shipped/app.yml", *(f"src/flakewarden/{folder}" for folder in FOLDERS)}
    assert "deploy/workflows/tests.yml" in names
    assert not names & {*JUNK, *links}


def test_the_base_is_small_and_whole_under_one_name(installed, files):
    site = site_of(installed)
    packages = {one.name: one for one in distributions(path=[str(site)])}
    assert len(packages) <= MOST_PACKAGES, sorted(packages)
    assert list(site.glob("flakewarden/__pycache__/*.pyc")), "bytecode counts, as pip leaves it"
    assert sum(file.stat().st_size for file in site.rglob("*") if file.is_file()) <= MOST_BYTES
    tops = {file.parts[0] for file in packages["flakewarden"].files} - {".."}  # the script
    assert {top for top in tops if not top.endswith(".dist-info")} == {"flakewarden"}
    expected = expected_files(files)
    assert {name: (site / name).read_bytes() for name in expected} == expected


def test_the_base_runs_a_project_with_packages_named_like_ours(installed, project):
    own = {f"{folder}/__init__.py": f"NAME = {folder!r}\n" for folder in FOLDERS}
    tests = """
        import bot, checks, handlers

        def test_they_are_the_projects():
            assert (bot.NAME, checks.NAME, handlers.NAME) == ("bot", "checks", "handlers")

        def test_leased():
            assert False
    """
    project.commit({**own, "test_a.py": tests, **leases("test_a.py::test_leased")})
    outbox = project.root.parent / "outbox"
    env = project.environment({"PYTHONPATH": ".", "FLAKEWARDEN_OUTBOX": str(outbox), **FEW_PLUGINS})
    call(installed / "bin/flakewarden", "run", "--", "pytest", cwd=project.root, env=env)
    [upload] = [json.loads(gzip.decompress(file.read_bytes())) for file in outbox.iterdir()]
    assert upload["passed"] == ["test_a.py::test_they_are_the_projects"]
    assert [one["test"] for one in upload["failures"]] == ["test_a.py::test_leased"]


def test_the_advice_for_a_missing_extra_finds_the_same_source(installed):
    done = subprocess.run([installed / "bin/flakewarden", "serve"], capture_output=True, text=True)
    assert done.returncode == 2
    program, *words = shlex.split(done.stderr.splitlines()[-1])
    assert (program, words[-1].partition(" @ ")[0]) == ("uv", "flakewarden[server]")
    call(UV, *words, "--offline", "--no-deps", "--reinstall", "--dry-run", cwd=installed)
