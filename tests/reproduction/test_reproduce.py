"""`flakewarden reproduce` and `attempts verify`, as a user types them."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from hashlib import sha256

import psutil
import pytest
from filelock import FileLock

from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from tests.attempts import attempt_files, results
from tests.door import COMMAND, POLICY, SCRIPT, SHELL_TEST, TEST, one_test, shell_test
from tests.jobs import leases
from tests.operations.processes import eventually

TWICE = one_test("seen.append(1); assert len(seen) == 1", "seen = []")
MENDED = one_test("seen.clear(); seen.append(1); assert len(seen) == 1", "seen = []")
SHELL = (SHELL_TEST, "--command", COMMAND)


def start(door, *arguments, **options):
    command = [sys.executable, "-P", "-m", "flakewarden", "reproduce", "--fix", "HEAD", "--test"]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen(
        [*command, *arguments], cwd=door.root, env=door.environment(), **options
    )


def test_a_comment_is_refused_by_name_and_the_real_fix_accepted(door):
    door.history(TWICE, {"test_a.py": "# fixed\n" + TWICE["test_a.py"]})
    assert door.reproduce(TEST, "--twice")["reason"] == "comment-only"
    assert not door.attempts()

    trailers = f"Flake-cause: {TEST} => test_a.py\nFlake-mechanism: shared-state"
    door.commit(MENDED | {"other.py": "x = 1"}, f"Fix\n\n{trailers}")
    answer = door.reproduce("test_a", "--twice")
    assert (answer["verdict"], answer["look"]) == ("accepted", 1)
    assert answer["probability"] == pytest.approx(1 / 252)
    assert (answer["parent"], answer["fix"]) == ({"runs": 5, "failed": 5}, {"runs": 5, "failed": 0})
    (kept,) = door.attempts()
    attempt = kept.attempt
    assert (kept.digest, attempt.test, attempt.mechanism) == (
        answer["attempt"],
        TEST,
        "shared-state",
    )
    assert [cause.path for cause in attempt.causes] == ["test_a.py"]
    assert "".join(run.side[0] for run in attempt.runs) == "pffpfppffp"
    assert door.is_clean()


def test_an_uncommitted_fix_is_pointed_out_and_a_lease_is_no_fix(door):
    door.history(TWICE, leases(TEST))
    door.write(MENDED)
    done = door.call(TEST, "--twice")
    assert "Only what is committed runs" in done.stderr
    assert done.stdout.startswith("Refused (unchanged)")
    assert not door.attempts()


def test_a_trailer_that_names_the_wrong_file_is_told_the_right_one(door):
    trailers = f"Flake-cause: {TEST} => test_a.py\nFlake-mechanism: shared-state"
    door.history(TWICE, {"shop.py": "x = 1"}, f"Fix\n\n{trailers}")
    assert "the fix changes code in shop.py. Name what" in door.call(TEST).stdout


def test_a_misspelt_test_is_a_wrong_call_and_one_that_the_fix_adds_is_absent(door):
    door.history(TWICE, {"test_a.py": "def test_a(): pass\ndef test_new(): pass"})
    done = door.call("test_a.py::tset_a")
    assert (done.returncode, door.attempts()) == (2, ())
    assert f"has no test 'tset_a'; the nearest: '{TEST}'" in done.stderr
    assert door.reproduce("test_a.py::test_new")["reason"] == "parent-absent"


def test_a_part_of_a_name_finds_a_test_whose_file_the_fix_adds(door):
    fix = {"test_new.py": "import lib\ndef test_ready(): assert lib.ready", "lib.py": "ready = 1"}
    door.history({"lib.py": "ready = 0"}, fix)
    answer = door.reproduce("test_ready")
    assert (answer["verdict"], answer["look"], answer["parent"]["failed"]) == ("accepted", 1, 5)


def test_a_registered_shim_proves_a_fix_in_one_run_a_side(door, script):
    shim = "Math.random = () => 0;"
    registered = f"""
        [[shims]]
        path = "ci/zero.cjs"
        sha256 = "{sha256(shim.encode()).hexdigest()}"
        tests = ["{SCRIPT}"]
    """
    test = "it('it (works)', () => {{ expect(Math.random()).{}(0) }});"
    broken, mended = (script(test.format(m)) for m in ("toBeGreaterThan", "toBeGreaterThanOrEqual"))
    door.history(broken | {POLICY_PATH: registered, "ci/zero.cjs": shim}, mended)
    answer = door.reproduce(SCRIPT, "--preload", "ci/zero.cjs")
    assert (answer["verdict"], answer["parent"]) == ("accepted", {"runs": 1, "failed": 1})


def test_too_few_failures_prints_the_command_that_then_succeeds(door):
    every_third = "echo >> $OUTSIDE/runs; [ $(( $(wc -l < $OUTSIDE/runs) % 3 )) != 1 ]"
    door.history(shell_test(every_third), shell_test("true"))
    refused = door.call(*SHELL)
    assert refused.returncode == 1
    assert "Refused (too-few-failures). The parent failed 1 of 2 runs" in refused.stdout
    assert "flakewarden diagnose --test" in refused.stdout
    typed = next(line for line in refused.stdout.splitlines() if line.startswith("Next: "))
    again = door.flakewarden(*shlex.split(typed)[2:], "--runs", 27)
    assert "--runs 19" in typed
    assert again.stdout.startswith("Accepted. The parent failed 9 of 27 runs and the fix none.")
    assert [kept.attempt.look for kept in door.attempts()] == [1, 2]


def test_jobs_make_runs_at_once_each_in_a_worktree_and_a_world_of_its_own(door):
    os.mkfifo(door.outside / "pipe")
    note = "echo $PWD $TMPDIR >> $OUTSIDE/places; mkdir left-behind || exit; cd $OUTSIDE"
    meet = "if mkdir first; then cat pipe; elif mkdir second; then echo > pipe; fi"
    door.history(shell_test(f"{note}; false"), shell_test(f"{note}; {meet}"))
    answer = door.reproduce(*SHELL, "--jobs", 2, "--timeout", 60)
    assert (answer["verdict"], answer["parent"]["failed"]) == ("accepted", 5)
    places = [line.split() for line in (door.outside / "places").read_text().splitlines()]
    assert [len(set(column)) for column in zip(*places, strict=True)] == [4, 10]
    assert [kept.attempt.conditions.jobs for kept in door.attempts()] == [2]
    assert door.is_clean()


def test_a_failed_set_up_shows_its_output_and_spends_no_look(door):
    door.history(shell_test("false"), shell_test("true"))
    done = door.call(*SHELL, "--setup", "echo no compiler; false")
    assert done.returncode == 1
    for said in ("Refused (set-up-failed)", "no compiler", "1, not spent", "Next: "):
        assert said in done.stdout


@pytest.mark.parametrize(
    ("flags", "env", "said"),
    [
        (["--env", "HOME=/x"], {}, "HOME is reserved"),
        (["--setup", "rm -rf $BUILD"], {}, "runs `rm -r` on $BUILD"),
        (["--preload", "builtin:paws.py"], {}, "is not a built-in shim"),
        (["--parent", "nowhere"], {}, "'nowhere' is not a commit"),
        (["--command", "make test"], {}, "needs {junit}"),
        ([], {"TMPDIR": "."}, "is in the repository"),
    ],
)
def test_a_wrong_call_names_its_cause_and_leaves_nothing(door, flags, env, said):
    door.history(TWICE, MENDED)
    done = door.call(TEST, "--json", *flags, env=env)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
    assert not door.attempts()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cleans_up_and_still_records_the_look(door, number):
    os.mkfifo(door.outside / "pipe")
    door.history(shell_test("exec 3> $OUTSIDE/pipe; tail -f /dev/null"), shell_test("true"))
    with start(door, *SHELL) as process, (door.outside / "pipe").open() as pipe:
        process.send_signal(number)
        assert pipe.read() == ""  # it ends when the last process of the run has
        assert process.communicate()[0].startswith("Refused (cancelled)")
    assert process.returncode == 1
    assert [kept.attempt.ended for kept in door.attempts()] == ["cancelled"]
    assert door.is_clean()


# A daemon, a process that has shed its environment, and one that is both, hold the pipe open.
LINGERING = (
    "exec 3> $OUTSIDE/pipe; (setsid tail -f /dev/null &); (env -i tail -f /dev/null &);"
    " setsid env -i sh -c '(echo started >&3; exec tail -f /dev/null) &'; tail -f /dev/null"
)


def test_kill_9_leaves_no_process_worktree_or_folder(door):
    os.mkfifo(door.outside / "pipe")
    door.history(shell_test(LINGERING), shell_test("true"))
    with start(door, *SHELL) as process, (door.outside / "pipe").open() as pipe:
        assert pipe.readline() == "started\n"
        process.kill()
        assert pipe.read() == ""
    eventually(door.is_clean)


def test_the_next_door_clears_up_after_one_whose_watcher_was_killed_too(door, tmp_path):
    os.mkfifo(door.outside / "pipe")
    door.history(shell_test(LINGERING), shell_test("true"))
    with start(door, *SHELL) as process, (door.outside / "pipe").open() as pipe:
        assert pipe.readline() == "started\n"
        children = psutil.Process(process.pid).children()
        [progress] = [one for one in children if "scratch" in " ".join(one.cmdline()[-2:-1])]
        progress.kill()
        process.kill()
        process.wait()
        assert not door.is_clean()

        (elsewhere := tmp_path / "another-temp").mkdir()
        door.history(shell_test("false"), shell_test("true"))
        answer = door.reproduce(*SHELL, env={"TMPDIR": str(elsewhere)})

        assert (answer["verdict"], pipe.read()) == ("accepted", "")
    assert door.is_clean()


def test_a_second_door_waits_for_the_lock(door):
    door.history(shell_test("touch $OUTSIDE/ran; false"), shell_test("true"))
    with FileLock(door.lock) as lock, start(door, *SHELL) as process:
        waiting = process.stderr.readline()
        has_run = (door.outside / "ran").exists()
        lock.release()
        assert process.communicate()[0].startswith("Accepted")
    assert waiting.startswith("Waiting for another reproduction")
    assert not has_run


def test_a_terminal_shows_a_bar_with_the_time_left(door):
    door.history(shell_test("false"), shell_test("true"))
    door.settings |= {"TERM": "xterm", "COLUMNS": "100"}
    reader, terminal = pty.openpty()
    shown = b""
    with start(door, *SHELL, "--json", stderr=terminal) as process:
        os.close(terminal)
        with os.fdopen(reader, "rb", buffering=0) as screen, suppress(OSError):
            while chunk := screen.read(4096):
                shown += chunk
        assert json.load(process.stdout)["verdict"] == "accepted"
    assert "━" in shown.decode()
    assert "Look 1: 10/10 runs, parent failed 5, 0:00:00 left" in shown.decode()


def test_verify_refuses_a_tampered_attempt_and_an_edited_record_each_alone(door):
    door.commit(POLICY)
    policy = read_policy((door.root / POLICY_PATH).read_bytes())
    sound, tampered, edited = (attempt_files(results(5, 5), policy=policy) for _ in range(3))
    door.write({f"ci/flake_attempts/{p}": c for p, c in (sound | tampered | edited).items()})
    assert door.flakewarden("attempts", "verify").returncode == 0

    *_, record, its_attempt = edited
    *_, orphan, attempt = tampered
    for path, files in ((attempt, tampered), (record, edited)):
        door.write({f"ci/flake_attempts/{path}": files[path].replace(b"b" * 40, b"c" * 40)})
    done = door.flakewarden("attempts", "verify", "--json")
    answer = json.loads(done.stdout)
    assert done.returncode == 1
    assert {f"{row['attempt']}.json": row["reason"] for row in answer["attempts"]} == {
        [*sound][-1]: "accepted",
        its_attempt: "unverified",
    }
    assert [problem["path"] for problem in answer["problems"]] == [attempt, orphan, its_attempt]


def test_verify_sees_what_a_deleted_attempt_left_and_knows_a_wrong_folder(door):
    door.history(shell_test("false"), shell_test("exit 1"))
    digest = door.reproduce(*SHELL)["attempt"]
    assert door.flakewarden("attempts", "verify", "ci/flake_attempts").returncode == 0
    assert "no folder of attempts" in door.flakewarden("attempts", "verify", "ci").stderr
    door.write({f"ci/flake_attempts/{digest}.json": None})
    done = door.flakewarden("attempts", "verify")
    assert done.returncode == 1
    assert "one was deleted" in done.stdout
