import sys

import pytest

from flakewarden.checks.signatures import sign
from tests.jobs import job, leases

LEASED = "test_a.py::test_leased"
TESTS = "def test_leased(): assert 1 == 2\ndef test_fine(): pass\n"
FAILS_ONCE = """
    import os
    def test_flaky():
        first = not os.path.exists("seen")
        open("seen", "w").close()
        assert not first, "first try"
"""
NESTED = "def check(n):\n    assert n == 2\n\ndef test_b():\n    check(1)\n"
SHAPES = """
    import pytest
    class Base:
        def test_inherited(self): assert [1] == [2]
    class TestOuter(Base):
        class TestInner:
            @pytest.mark.parametrize("x", ["a::b", "sp ace"])
            def test_n(self, x): pass
    @pytest.fixture
    def broken(): raise KeyError("set-up")
    def test_set_up(broken): pass
    @pytest.mark.skip
    def test_skipped(): pass
    @pytest.mark.xfail
    def test_expected(): assert False
"""


def test_a_leased_failure_exits_0_with_plugins_loaded_as_usual(project):
    project.commit({"test_a.py": TESTS, **leases(LEASED)})
    done = job(project, "run", "--", "python", "-m", "pytest", env={})
    assert (done.code, done.failed, done.upload.exit_code) == (0, [LEASED], 1)
    assert done.upload.passed == ("test_a.py::test_fine",)
    assert done.upload.failures[0].blob == project.git("rev-parse", "HEAD:test_a.py")
    assert (done.upload.suite, done.upload.runner) == ("tests", "pytest")
    assert done.upload.variant.endswith("/py{}.{}".format(*sys.version_info))
    assert "owned by @team" in done.said
    assert "warning" not in done.said


def test_run_and_upload_agree_on_names_and_signatures_in_a_subfolder(project):
    project.commit({"api/v1.2/test_a.py": SHAPES, "api/pytest.ini": ""})
    api, file = project.root / "api", "api/v1.2/test_a.py"
    ran = job(project, "run", "--report=r.xml", "pytest", "--junitxml=r.xml", cwd=api).upload
    read = job(project, "upload", "r.xml", "--exit-code=1", cwd=api).upload
    for upload in (ran, read):
        inner = f"{file}::TestOuter::TestInner::test_n"
        assert upload.passed == (f"{inner}[a::b]", f"{inner}[sp ace]")
        assert upload.skipped == (f"{file}::test_expected", f"{file}::test_skipped")
        assert [(one.test, one.line) for one in upload.failures] == [
            (f"{file}::TestOuter::test_inherited", 4),
            (f"{file}::test_set_up", 10),
        ]
        assert (len(upload.reports), upload.problems) == (1, ())
    assert list(map(sign, ran.failures)) == list(map(sign, read.failures))
    assert ran.variant == read.variant


@pytest.mark.parametrize(
    "command",
    [
        ["pytest", "-p", "pytest_rerunfailures", "--reruns=2"],
        ["pytest", "-p", "pytest_rerunfailures", "--reruns=2", "-p", "xdist.plugin", "-n1"],
        ["sh", "-c", "pytest --collect-only && pytest || pytest --last-failed"],
    ],
)
def test_a_retry_is_recorded_with_what_the_failed_try_said(project, command):
    project.commit({"test_a.py": FAILS_ONCE})
    done = job(project, "run", "--", *command)
    assert (done.code, done.failed, done.upload.passed) == (0, [], ("test_a.py::test_flaky",))
    assert "first try" in done.retried["test_a.py::test_flaky"]
    assert done.upload.ambiguous == done.upload.problems == ()


LATE_FAILURE = "def pytest_sessionfinish(session): session.exitstatus = 1"


@pytest.mark.parametrize(
    ("flags", "files", "code", "cause"),
    [
        (["-x"], {}, 1, "stopped after 1 of 2 tests"),
        (["--continue-on-collection-errors"], {"test_b.py": "import gone"}, 1, "not be collected"),
        ([], {"test_b.py": "import os\ndef test_b(): os._exit(1)"}, 1, "ended before"),
        ([], {"test_b.py": "import os\ndef test_b(): os.kill(os.getpid(), 9)"}, 137, "signal 9"),
        ([], {"test_b.py": "import pytest\ndef test_b(): pytest.exit('', 0)"}, 1, "2 of 3"),
        (
            ["-p", "xdist.plugin", "-n1"],
            {"test_b.py": "import os\ndef test_b(): os._exit(1)"},
            1,
            "worker crashed",
        ),
        ([], {"conftest.py": LATE_FAILURE}, 1, "plugin failed the session"),
        ([], {"conftest.py": "import gone"}, 4, "left no report"),
    ],
)
def test_no_lease_covers_an_incomplete_run(project, flags, files, code, cause):
    everything = leases(LEASED, "test_b.py", "test_b.py::test_b")
    project.commit({"test_a.py": TESTS, **everything, **files})
    done = job(project, "run", "--", "pytest", *flags)
    assert done.code == code
    assert cause in " ".join(done.upload.problems)
    assert "/py3." in done.upload.variant


def test_no_lease_covers_a_step_that_the_failure_kept_from_running(project):
    project.commit({"test_a.py": TESTS, **leases(LEASED)})
    done = job(project, "run", "--", "sh", "-c", "pytest && ruff check")
    assert done.code == 1
    assert "`ruff check` follows the tests" in done.said


def test_a_run_that_skips_everything_is_vacuous(project):
    project.commit({"test_a.py": "import pytest\ndef test_a(): pytest.skip()"})
    done = job(project, "run", "--", "pytest")
    assert (done.code, done.upload.exit_code) == (1, 0)
    assert "no test is known to have run" in done.said


def test_a_pytest_that_a_test_starts_is_not_recorded(project):
    outer = "import subprocess\ndef test_outer(): subprocess.run(['pytest', 'inner.py'])"
    project.commit({"test_a.py": outer, "inner.py": TESTS})
    done = job(project, "run", "--", "pytest")
    assert (done.code, done.failed, done.upload.passed) == (0, [], ("test_a.py::test_outer",))


@pytest.mark.parametrize("style", ["line", "no"])
def test_a_traceback_style_changes_no_signature(project, style):
    project.commit({"test_a.py": SHAPES, "test_b.py": NESTED})
    usual, terse = (
        job(project, "run", "--", "python", "-m", "pytest", f"--tb={one}").upload.failures
        for one in ("auto", style)
    )
    assert [*map(sign, terse)] == [*map(sign, usual)]
    assert "AssertionError in check < test_b" in [sign(failure).location for failure in terse]


@pytest.mark.parametrize("unused", [False, True])
def test_syrupy_fails_the_session_only_for_an_unused_snapshot(project, unused):
    snapshot = "# serializer version: 1\n# name: test_gone\n  1\n# ---\n"
    snapshots = {"__snapshots__/test_a.ambr": snapshot} if unused else {}
    project.commit({"test_a.py": TESTS, **snapshots, **leases(LEASED)})
    done = job(project, "run", "--", "pytest", "-p", "syrupy")
    assert (done.code, "plugin failed the session" in done.said) == (int(unused), unused)
