import gc
import os
import tempfile
from pathlib import Path

import pytest

from tests.github import openapi

ROOT = Path(__file__).parent.parent
MEMORY = "/dev/shm"  # on a disk, much of the time goes to waiting for SQLite's and git's writes
OUTSIDE_SETTINGS = ("GITHUB_", "ACTIONS_", "RUNNER_", "FLAKEWARDEN_", "GIT_", "PYTEST_ADDOPTS")


def pytest_configure():
    # Our own CI must not look like the CI of the sample projects, nor lend them credentials.
    for name in [name for name in os.environ if name.startswith(OUTSIDE_SETTINGS) or name == "CI"]:
        del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    # That plugin collects garbage five times at the end of each of the samples' many runs.
    os.environ["PYTEST_ADDOPTS"] = "-p no:unraisableexception"
    gc.set_threshold(50_000)  # by default, a quarter of the time to load the tests goes to it
    # What .ci/run installs from conda-forge.
    os.environ["PATH"] = os.pathsep.join([str(ROOT / ".tools/conda/bin"), os.environ["PATH"]])
    if "TMPDIR" not in os.environ and _has_room(MEMORY):
        os.environ["TMPDIR"] = tempfile.tempdir = MEMORY


def _has_room(folder):
    if not os.access(folder, os.W_OK):
        return False
    status = os.statvfs(folder)
    return status.f_bavail * status.f_frsize > 4 * 2**30 and not status.f_flag & os.ST_NOEXEC


def pytest_terminal_summary(terminalreporter):
    if openapi.is_switched_off():
        warning = f"{openapi.SWITCH}=1: nothing was validated against GitHub's OpenAPI description"
        terminalreporter.write_sep("!", warning, yellow=True, bold=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With TEST_SKIP_NOTHING=1 a skip fails. The outside corpus is exempt: no CI can install it."""
    report = yield
    strict = os.environ.get("TEST_SKIP_NOTHING") == "1" and "shared_data" not in item.fixturenames
    if strict and report.skipped and not hasattr(report, "wasxfail"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"TEST_SKIP_NOTHING=1 allows no skip. {reason}"
    return report


@pytest.fixture
def validation():
    """For a test of the OpenAPI validation itself."""
    if openapi.is_switched_off():
        pytest.skip(f"{openapi.SWITCH}=1")


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside corpus is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def node_modules():
    folder = ROOT / "tests" / "node" / "node_modules"
    if not folder.is_dir():
        pytest.skip("needs Node.js 20+ and npm, with which `make test` installs tests/node")
    return folder


@pytest.fixture
def project(tmp_path):
    from tests.project import Project

    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    """The App and its GitHub, which the stories and the play share: a process has one engine."""
    from tests.stories.telling import staging

    with staging(tmp_path_factory.mktemp("stage")) as opened:
        yield opened
