import re
import sys

import pytest

from flakewarden.checks.signatures import sign
from tests.jobs import job, leases, serving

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
        (["-x", "-p", "xdist.plugin", "-n1"], {}, 2, "stopped after"),
        (
            ["--continue-on-collection-errors"],
            {"test_b.py": "import gone"},
            1,
            "test_b.py failed outside",
        ),
        ([], {"test_b.py": "import os\ndef test_b(): os._exit(1)"}, 1, "ended before"),
        ([], {"test_b.py": "import os\ndef test_b(): os.kill(os.getpid(), 9)"}, 137, "signal 9"),
        ([], {"test_b.py": "import pytest\ndef test_b(): pytest.exit('', 0)"}, 1, "2 of 3"),
        (
            ["-p", "xdist.plugin", "-n1"],
            {"test_b.py": "import os\ndef test_b(): os._exit(1)"},
            1,
            "died while running test_b.py::test_b",
        ),
        ([], {"conftest.py": LATE_FAILURE}, 1, "apart from its leased tests"),
        ([], {"conftest.py": "import gone"}, 4, "the suite failed outside its tests"),
    ],
)
def test_no_lease_covers_an_incomplete_run(project, flags, files, code, cause):
    everything = leases(LEASED, "test_b.py", "test_b.py::test_b")
    project.commit({"test_a.py": TESTS, **everything, **files})
    done = job(project, "run", "--", "pytest", *flags)
    assert done.code == code
    assert cause in " ".join(done.upload.problems)
    assert "/py3." in done.upload.variant


def test_a_leased_failure_does_not_count_towards_stopping_at_the_first(project):
    project.commit({"test_a.py": TESTS, **leases(LEASED)})
    done = job(project, "run", "--", "pytest", "-x")
    assert (done.code, done.upload.passed) == (0, ("test_a.py::test_fine",))
    project.commit({"test_b.py": NESTED, "test_c.py": NESTED})
    done = job(project, "run", "--", "pytest", "-x")
    assert (done.code, done.failed) == (1, [LEASED, "test_b.py::test_b"])


SHARED = {
    "db/conftest.py": """
        import pytest
        @pytest.fixture(scope="session")
        def pool():
            yield
            raise OSError("3 connections leaked")
    """,
    "db/test_db.py": """
        import pytest, unittest
        @pytest.fixture
        def own():
            yield
            raise OSError("its own")
        def test_pool(pool): pass
        def test_own(own): pass
        class TestTill(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no till")
            def test_one(self): pass
            def test_two(self): pass
        class TestCoins(unittest.TestCase):
            def test_each(self):
                for coin in (1, 2):
                    with self.subTest(coin=coin): self.assertEqual(coin, 2)
    """,
    "test_z.py": """
        def test_parts(subtests):
            with subtests.test("first"): assert 1 == 2
        def test_innocent(): pass
    """,
}


@pytest.mark.parametrize("flags", [[], ["-p", "xdist.plugin", "-n1"]], ids=["plain", "xdist"])
def test_a_shared_fixture_fails_its_group_and_no_bystander(project, flags):
    project.commit(SHARED)
    upload = job(project, "run", "--", "pytest", *flags).upload
    assert sorted(failure.test for failure in upload.failures) == [
        "db/::(outside tests)",
        "db/test_db.py::TestCoins::test_each",
        "db/test_db.py::TestTill::(outside tests)",
        "db/test_db.py::test_own",
        "test_z.py::test_parts",
    ]
    assert upload.passed == ("db/test_db.py::test_pool", "test_z.py::test_innocent")
    assert upload.listed == tuple(f"db/test_db.py::TestTill::test_{n}" for n in ("one", "two"))


@pytest.mark.parametrize(
    ("source", "subject"),
    [
        ("ctypes.string_at(0)", "test_a.py::(outside tests)"),
        ("def test_a(): ctypes.string_at(0)", "test_a.py::test_a"),
        ("def test_a(): pass\ndef teardown_module(): os._exit(0)", "test_a.py::(outside tests)"),
    ],
)
def test_a_death_is_the_failure_of_what_was_running(project, source, subject):
    project.commit({"test_a.py": f"import ctypes, os\n{source}\n"})
    done = job(project, "run", "--", "pytest")
    assert (done.code != 0, done.failed) == (True, [subject])


def test_noise_in_a_name_is_masked_and_a_constant_is_not(project):
    constant = "0b0e2a52-7f0c-4a4e-9d57-5d1c6f1b7a10"
    source = f"""
        import datetime, pytest, uuid
        @pytest.mark.parametrize("key", [
            str(uuid.uuid4()), str(uuid.uuid4()), repr(object()), "{constant}",
            str(datetime.datetime.now()), str(datetime.datetime(2020, 1, 1)),
        ])
        def test_a(key): pass
    """
    project.commit({"test_a.py": source})
    upload = job(project, "run", "--", "pytest").upload
    cases = constant, "2020-01-01 00:00:00", "<object object at <address>>", "<time>", "<uuid>"
    assert upload.passed == tuple(f"test_a.py::test_a[{case}]" for case in cases)
    assert upload.ambiguous == ()


@pytest.mark.parametrize(
    "command",
    [
        "pytest -p pytest_cov.plugin --cov --cov-fail-under=100",
        "coverage run -m pytest && coverage report --fail-under=100",
    ],
)
def test_our_hooks_are_no_part_of_the_coverage(project, command):
    project.commit({"test_a.py": TESTS, **leases(LEASED)})
    done = job(project, "run", "--", "sh", "-c", command)
    assert done.code == 0, done.output
    assert re.search(r"TOTAL +2 +0 +100%", done.output)


def test_no_lease_covers_a_missed_coverage_threshold(project):
    project.commit({"test_a.py": f"{TESTS}def unused():\n    pass\n", **leases(LEASED)})
    flags = "-p", "pytest_cov.plugin", "--cov", "--cov-fail-under=100", "--no-cov-on-fail"
    done = job(project, "run", "--", "pytest", *flags)
    assert (done.code, "as a coverage threshold does" in done.said) == (1, True)


def test_a_variable_that_env_sets_keeps_the_hook(project):
    project.commit({"test_a.py": "import cart\ndef test_a(): pass", "src/cart.py": ""})
    done = job(project, "run", "--", "env", "PYTHONPATH=src", "pytest")
    assert (done.code, done.upload.passed) == (0, ("test_a.py::test_a",))


def test_the_receipt_turns_green_into_red_if_it_does_not_confirm_the_lease(project):
    project.commit({"test_a.py": TESTS})
    owned = [{"test": LEASED, "owner": "@team", "expires_on": "2030-01-01"}]
    answers = (200, {"run": 0, "new": False, "owned": owned}), (201, {"run": 4, "new": True})
    with serving(*answers) as (url, requests):
        env = {"FLAKEWARDEN_URL": url, "FLAKEWARDEN_TOKEN": "for-the-app"}
        done = job(
            project, "run", "--repo=o/r", "--", "sh", "-c", "pytest && echo went on", env=env
        )
    assert [request.path.rpartition("/")[2] for request in requests] == ["leases", "runs"]
    assert (done.code, "went on" in done.output, "no lease is confirmed" in done.said) == (
        1,
        True,
        True,
    )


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
    assert (done.code, "apart from its leased tests" in done.said) == (int(unused), unused)
