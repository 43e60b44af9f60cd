"""`diagnose` on small real flakes."""

import json
import shlex
import threading
from types import SimpleNamespace

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.diagnose import diagnose, quick_seconds
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.trailers import MECHANISMS, read_claims
from tests.door import COMMAND, POLICY, SCRIPT, SHELL_TEST, TEST, one_test, shell_test
from tests.flakes import FLAKES, rates_service

# An unseeded generator then draws the same in each of our own runs of this file.
COUNTED_ENTROPY = """
import os, random
with open(os.environ["OUTSIDE"] + "/starts", "a") as starts:
    random.seed(starts.tell())
    starts.write(".")
"""


def diagnosed(door, files, test=TEST, conditions=None, **options):
    asked = Conditions(runs=1, **conditions or {})
    request = JobRequest(test=test, commit=door.commit(files), conditions=asked, policy=Policy())
    answer = diagnose(request, Checkout(door.root), **options)
    assert door.is_clean()
    sent = json.loads(answer.model_dump_json(), parse_float=pytest.fail)
    assert (sent["schema"], Diagnosis.model_validate(sent).model_dump()) == (1, answer.model_dump())
    return answer


def test_there_is_a_flake_for_each_mechanism():
    assert {flake.mechanism for flake in FLAKES.values()} == set(MECHANISMS)


@pytest.mark.parametrize("name", FLAKES)
def test_the_mechanism_is_named_and_the_fix_passes_under_its_conditions(door, name):
    flake = FLAKES[name]
    (door.outside / "sitecustomize.py").write_text(COUNTED_ENTROPY)
    with rates_service() as env:
        env["PYTHONPATH"] = str(door.outside)
        answer = diagnosed(door, flake.broken, conditions={"env": env})
        assert (answer.mechanism, answer.ended) == (flake.mechanism, "finished"), answer
        assert door.run(flake.fixed, **vars(answer.conditions)).outcome == "passed"
    if flake.mechanism == "order-dependence":
        assert answer.conditions.after == ("test_rounding.py::test_round[617]",)
        assert set(answer.causes) == {"test_a.py", "test_rounding.py"}
        assert sum(tried.runs for tried in answer.tried) <= 32


def test_a_steady_test_gets_no_mechanism(door):
    steady = """
        import datetime, random, socket, threading, time

        def test_a(tmp_path):
            with socket.create_server(("127.0.0.1", 0)) as server:
                socket.create_connection(server.getsockname()).close()
            worker = threading.Thread(target=(tmp_path / "done").touch)
            worker.start()
            deadline = time.monotonic() + 60
            while not (tmp_path / "done").exists():
                assert time.monotonic() < deadline
                worker.join(0.05)
            assert datetime.date.today().year + random.random() > 2000
    """
    answer = diagnosed(door, {"test_a.py": steady})
    assert (answer.mechanism, answer.failed, answer.ended) == (None, 0, "finished")
    assert "its rate here is below" in answer.evidence[0]
    assert len(answer.tried) == 26


def test_a_polluter_that_is_written_below_the_test_is_found_in_node(door, script):
    files = script("it('it (works)', () => { expect(n).toBe(0) }); it('dirt', () => { n = 2 });")
    stop = threading.Event()
    progress = Progress(stop, show=lambda done, total, note: "twice" in note and stop.set())
    answer = diagnosed(door, files, SCRIPT, progress=progress)
    assert answer.unconfirmed.conditions.after == ("a.test.js > outer > dirt",)


IN_FAR_ZONE = shell_test('test "$(date +%z)" != +1400')


def test_it_prints_the_trailers_and_the_command_that_prove_the_fix(door):
    door.commit(POLICY | IN_FAR_ZONE)
    flags = ("diagnose", "--test", SHELL_TEST, "--command", COMMAND)
    done = door.flakewarden(*flags)
    assert done.returncode == 0
    assert done.stdout.startswith(f"clock: {SHELL_TEST}")
    assert "6 of 6 runs in the time zone Pacific/Kiritimati, and 0 of 6 alone" in done.stdout
    assert "Remedy: Inject the clock" in done.stdout
    assert [claim.mechanism for claim in read_claims(done.stdout).fixes] == ["clock"]

    answer = json.loads(door.flakewarden(*flags, "--json").stdout)
    assert answer["conditions"] == ["--env", "TZ=Pacific/Kiritimati", "--command", COMMAND]
    assert (answer["mechanism"], answer["runs"], answer["failed"]) == ("clock", 6, 6)

    door.commit(shell_test("true"))
    pasted = shlex.split(done.stdout.rpartition("Then: flakewarden ")[2])
    assert door.flakewarden(*pasted).stdout.startswith("Accepted")


def test_a_failure_at_another_location_than_the_one_on_record_is_only_mentioned(door):
    conditions = {"command": COMMAND}
    answer = diagnosed(door, IN_FAR_ZONE, SHELL_TEST, conditions, locations=["KeyError"])
    assert answer.mechanism is None
    assert "Pacific/Kiritimati, but at another location" in answer.evidence[-2]
    assert answer.evidence[-1].startswith("Left out, as its framework or command cannot run it so")
    assert "twice in one process" in answer.untried


def test_the_budget_ends_a_run_and_the_search(door):
    files, conditions = shell_test("tail -f /dev/null"), {"command": COMMAND}
    answer = diagnosed(door, files, SHELL_TEST, conditions, budget=1)
    assert (answer.mechanism, answer.ended, answer.runs) == (None, "out-of-time", 0)
    assert answer.detail.startswith("The test alone took over 1 s")


def test_a_run_that_the_budget_cuts_short_has_not_hung(door, monkeypatch):
    readings = iter([1, 1, 480.5])
    clock = SimpleNamespace(monotonic=lambda: next(readings))
    monkeypatch.setattr("flakewarden.bot.runner.jobs.diagnose.time", clock)
    files, conditions = shell_test('test "$TZ" = UTC || tail -f /dev/null'), {"command": COMMAND}
    answer = diagnosed(door, files, SHELL_TEST, conditions)
    assert answer.detail == "The budget of 600 s ended before the diagnosis did."
    assert "was stopped" not in " ".join(answer.evidence)


@pytest.mark.parametrize("file", ["test_a.py", "test_old.py"])
def test_a_test_that_only_a_later_commit_has_is_said_to_be_absent(door, file):
    old = door.commit({file: "def test_old(): pass"})
    door.commit(one_test("pass"))
    answer = diagnose(JobRequest(test=TEST, commit=old, policy=Policy()), Checkout(door.root))
    assert answer.ended == "bad-request"
    assert f"is absent from {old[:12]}, though HEAD has it" in answer.detail


def test_a_cancelled_search_keeps_what_it_has_counted(door):
    stop = threading.Event()
    progress = Progress(stop, show=lambda done, total, note: "run 3" in note and stop.set())
    answer = diagnosed(door, IN_FAR_ZONE, SHELL_TEST, {"command": COMMAND}, progress=progress)
    assert (answer.ended, len(answer.tried)) == ("cancelled", 2)


@pytest.mark.parametrize(
    ("conditions", "ended", "said"),
    [
        ({}, "bad-request", "was skipped in a run"),
        ({"twice": True}, "bad-request", "takes only"),
        ({"setup": "echo $API_KEY; false"}, "set-up-failed", "exited with 1"),
    ],
)
def test_what_cannot_run_is_an_answer_too_and_holds_no_credential(door, conditions, ended, said):
    conditions = conditions | {"env": {"API_KEY": "key-51e08b2d"}}
    answer = diagnosed(door, one_test("pytest.skip()"), conditions=conditions)
    assert answer.ended == ended
    assert said in answer.detail
    assert "51e08b2d" not in answer.model_dump_json()


def test_quick_probes_leave_a_slow_test_most_of_its_budget():
    assert [quick_seconds(first, 600) for first in (1, 4, 10, 25)] == [10, 20, 30, 50]
