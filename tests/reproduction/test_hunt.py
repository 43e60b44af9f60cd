"""`hunt` and `screen` as a user calls them, with real pytest."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

from flakewarden.checks.gate.policy import POLICY_PATH

SHOP = {
    "shop.py": "currency = 'EUR'\n",
    "test_shop.py": """\
        import shop

        def test_euros():
            assert shop.currency == "EUR"

        def test_not_dollars():
            assert shop.currency != "USD"

        def test_broken():
            assert 1 == 2
        """,
}
POLLUTER = {
    "test_travel.py": """\
        import shop

        def test_dollars():
            shop.currency = "USD"
        """
}


def test_a_hunt_groups_by_cause_and_each_command_shows_its_flake_again(door):
    door.commit(SHOP | POLLUTER)
    done = door.flakewarden("hunt")
    assert done.returncode == 1, done.stderr
    assert "Cause 1: order-dependence, in 2 tests (latent)" in done.stdout
    assert (
        'test_travel.py:4, in test_travel.py::test_dollars.\n      shop.currency = "USD"'
        in done.stdout
    )
    assert "broken and not flaky (1):\n  test_shop.py::test_broken\n" in done.stdout
    assert "2 flaky tests, with 1 cause, among 4 tests" in done.stdout
    assert "Found: test_shop.py::test_euros" in done.stderr
    commands = [line.split("$ ")[1] for line in done.stdout.splitlines() if "  $ " in line]
    shown = [door.flakewarden(*shlex.split(command)[1:]).stdout for command in commands]
    assert ["It failed 3 of 3" in text for text in shown] == [True, True]
    assert (door.is_clean(), door.git("status", "--porcelain")) == (True, "")


def test_a_screening_blames_the_new_test_that_pollutes_older_ones(door):
    door.commit(SHOP)
    door.commit(POLLUTER)
    done = door.flakewarden("screen", "HEAD^", "HEAD", "--json")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["screened"]) == (1, ["test_travel.py::test_dollars"])
    assert (answer["untried"], answer["broken"]) == ([], [])
    assert [(one["file"], one["line"], one["conditions"]) for one in answer["flakes"]] == [
        ("test_travel.py", 4, ["--after", "test_travel.py::test_dollars"])
    ] * 2


def test_a_screening_blames_a_new_file_whose_import_is_enough(door):
    door.commit(SHOP | {"test_old.py": "import absent"})
    door.commit({"test_z.py": "import shop\nshop.currency = 'GBP'\ndef test_new():\n    pass\n"})
    answer = json.loads(door.flakewarden("screen", "HEAD^", "HEAD", "--json").stdout)
    found = [(one["test"], one["file"], one["line"]) for one in answer["flakes"]]
    assert (found, answer["broken"]) == ([("test_shop.py::test_euros", "test_z.py", 2)], [])


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import absent\ndef test_new():\n    pass\n", "No module named 'absent'"),
        (
            "import os\ndef test_new():\n    os._exit(1)\n",
            "test_new in further runs, as it ended its",
        ),
        (
            "import signal\ndef test_new():\n    signal.pause()\n",
            "test_new in further runs, as it ran for",
        ),
    ],
)
def test_a_new_test_that_cannot_run_is_named(door, source, said):
    door.commit(SHOP)
    door.commit({"test_z.py": source})
    done = door.flakewarden("screen", "HEAD^", "HEAD", "--budget", "40")
    assert (done.returncode, said in done.stdout) == (0, True), done.stdout + done.stderr
    assert "Not everything was tried" in done.stdout
    assert "more time" not in done.stdout


def test_a_patch_with_no_test_runs_nothing(door):
    door.commit(SHOP | {"conftest.py": "open(__import__('os').environ['OUTSIDE'] + '/ran', 'w')"})
    door.commit({"shop.py": "currency = 'GBP'\n"})
    done = door.flakewarden("screen", "HEAD^", "HEAD")
    assert (done.returncode, done.stdout) == (
        0,
        "The patch adds or edits no test that can be screened.\n",
    )
    assert not (door.outside / "ran").exists()


def test_ctrl_c_keeps_what_was_found(door):
    door.commit(SHOP | POLLUTER)
    command = [sys.executable, "-P", "-m", "flakewarden", "hunt", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=door.root, env=door.environment(), **pipes) as process:
        first = next(line for line in process.stderr if line.startswith("Found: "))
        process.send_signal(signal.SIGINT)
        answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["ended"]) == (1, "cancelled")
    assert answer["flakes"][0]["test"] in first
    assert "beside a copy of itself" in answer["untried"]
    assert door.is_clean()


@pytest.mark.parametrize(
    ("files", "words", "said"),
    [
        ({"a.py": ""}, ["hunt"], "found no tests that pytest"),
        (SHOP, ["hunt", "docs"], "no tests in 'docs'"),
        (SHOP, ["hunt", "test_shop.py::test_euros"], "flakewarden diagnose --test"),
        (SHOP, ["hunt", "--budget", "0"], "--budget must be"),
        (SHOP, ["screen", "nothing", "HEAD"], "is not a commit"),
        (SHOP | {"conftest.py": "import absent"}, ["hunt"], "No module named 'absent'"),
        ({"test_a.py": "def test_a(db):\n    pass\n"}, ["hunt"], "no test passed"),
        ({"test_a.py": "import absent"}, ["hunt"], "No module named 'absent'"),
        (SHOP | {POLICY_PATH: "[suites.live]\nhermetic = false"}, ["hunt"], "--suite"),
    ],
)
def test_what_cannot_be_hunted_is_an_error_and_never_a_clean_result(door, files, words, said):
    door.commit(files)
    done = door.flakewarden(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr
