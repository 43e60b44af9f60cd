import signal
import subprocess
import sys

import pytest

from tests.jobs import job, junit, leases, whole, writing

UNKNOWN = junit(t='<failure type="KeyError" message="x"/>', fine="")
FAILS = whole(UNKNOWN)
PASSES = junit(t="")
EMPTY = junit()


@pytest.mark.parametrize(
    ("lease", "report", "code", "expected", "said"),
    [
        (leases("C::t"), FAILS, 1, 0, "every failure is under a live lease"),
        (leases("tests:C::t", days=1, locations=["KeyError"]), FAILS, 1, 0, "owned by @team"),
        (leases("C::t", locations=["OSError"]), FAILS, 1, 1, "not cover this kind of failure"),
        (leases("C::t", days=-1), FAILS, 1, 1, "it expired on"),
        (leases("C::t", reason="flaky on CI"), FAILS, 1, 1, "names no ticket"),
        (leases("t"), FAILS, 1, 1, "its test_id has to be C::t"),
        (leases("other:C::t"), FAILS, 1, 1, "1 passed, 1 failed"),
        ({"ci/flake_leases.json": "{"}, FAILS, 1, 1, "no lease applies: ci/flake_leases.json"),
        (leases("C::t"), junit(t="<error/>", u="<error/>"), 1, 1, "not under a lease: C::u"),
        (leases("C::t"), UNKNOWN, 1, 1, "does not show that every test ran, and only the App"),
        (leases("C::t"), FAILS.replace("fine", "t"), 1, 1, "several tests share this name"),
        (leases("C::t"), FAILS, 6, 6, "only to a complete run"),
        (leases("C::t"), PASSES, 1, 1, "no test in its reports failed"),
        (leases("C::t"), FAILS[:-5], 1, 1, "not well-formed XML"),
        ({}, "<testsuite><testcase/><error/></testsuite>", 0, 1, "its run was incomplete"),
        ({}, EMPTY, 0, 1, "no test is known to have run"),
        ({}, FAILS, 0, 0, "tests failed, but the command exited 0"),
        ({}, PASSES, 0, 0, "out.xml may not show the failed tries"),
    ],
    ids=lambda value: value if isinstance(value, str) and "<" not in value else "",
)
def test_exit_codes(project, lease, report, code, expected, said):
    project.commit(lease)
    done = job(project, "run", *writing(report, code))
    assert (done.code, done.upload.exit_code) == (expected, code)
    assert said in done.said


def test_a_lease_that_is_not_committed_is_said_not_to_count(project):
    project.commit()
    project.write(leases("C::t"))
    done = job(project, "run", *writing(FAILS, 1))
    assert done.code == 1
    assert "uncommitted changes to ci/flake_leases.json do not count" in done.said


def test_a_shard_may_be_empty_but_must_report(project):
    project.commit()
    empty = job(project, "run", "--shard", " 02/3", *writing(EMPTY, 0))
    assert (empty.code, empty.upload.shard) == (0, "2/3")
    assert job(project, "run", "--shard=2/3", "--", "true").code == 1


@pytest.mark.parametrize(("command", "report"), [("false", FAILS), ("true", PASSES)])
def test_a_report_from_before_the_command_is_not_read(project, command, report):
    project.commit({"out.xml": report, **leases("C::t")})
    done = job(project, "run", "--report=*.xml", "--", command)
    assert (done.code, done.upload.reports) == (1, ())
    assert "from before it started" in done.said


def test_a_script_keeps_its_exit_code_where_there_is_only_a_report(project):
    project.commit({"whole.xml": FAILS, **leases("C::t")})
    done = job(project, "run", "--report=out.xml", "--", "sh", "-c", "cp whole.xml out.xml; exit 1")
    assert (done.code, done.upload.forgivable) == (1, False)
    assert "`sh` may have stopped at the tests" in done.said


def test_a_tool_that_crashes_with_no_report_is_a_failure_of_the_suite(project):
    project.commit()
    done = job(project, "run", "--", sys.executable, "-c", "import os; os.abort()")
    assert (done.code, done.failed) == (134, ["(outside tests)"])


def test_a_cancelled_job_passes_the_signal_on_and_is_not_green(project):
    project.commit()
    script = f"""if True:
        import signal
        open("out.xml", "w").write({PASSES!r})
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        print("ready", flush=True)
        signal.sigwait([signal.SIGTERM])
    """
    command = [
        sys.executable,
        "-m",
        "flakewarden",
        "run",
        "--report=out.xml",
        sys.executable,
        "-c",
        script,
    ]
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=project.root, text=True, **pipes) as wrapper:
        assert wrapper.stdout.readline() == "ready\n"
        wrapper.terminate()
        assert "stopped by signal 15" in wrapper.stderr.read()
    assert wrapper.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--", "pytest -q"], "as separate words"),
        (["--", "TZ=UTC", "pytest"], "set variables in front of `flakewarden`"),
        (["--report", "a.xml", "b.xml", "--", "pytest"], "in quotes"),
        (["--report", "", "--", "pytest"], "path is empty"),
    ],
)
def test_a_mistyped_call_gets_exit_2_and_the_remedy(project, words, cause):
    project.commit()
    done = job(project, "run", *words)
    assert (done.code, done.upload) == (2, None)
    assert cause in done.said


def test_outside_a_checkout_the_command_still_runs(project, tmp_path):
    done = job(project, "run", *writing(PASSES, 0), cwd=tmp_path)
    assert (done.code, done.upload) == (0, None)
    assert "nothing will be uploaded" in done.said


def test_run_loads_none_of_the_servers_libraries(project):
    project.commit(leases("C::t"))
    done = job(project, "run", *writing(FAILS, 1), env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.output.splitlines()}
    assert done.code == 0
    assert "flakewarden.bot.runner.ci.wrapping" in loaded
    assert not loaded & {"aiohttp", "alembic", "dbos", "gidgethub", "jwt", "sqlalchemy"}
    assert "flakewarden.handlers" not in loaded


def test_a_run_is_sent_with_its_duration_rounded_up_to_a_second(project):
    project.commit({"a.py": ""})
    untimed = '<testsuite><testcase classname="C" name="t"/></testsuite>'
    assert job(project, "run", *writing(untimed, 0)).upload.seconds > 0
