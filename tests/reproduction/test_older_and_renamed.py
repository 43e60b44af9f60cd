"""The door on older commits, on a fix that renames its test, and on what the review blocks."""

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.reproduce.older import with_change
from flakewarden.checks.fixes.patching import Conflict
from tests.door import COMMAND, POLICY, SHELL_TEST, TEST, one_test, shell_test

BROKEN = one_test("assert total() == 42", "from cart import total")
CART = {"cart.py": "def total():\n    return 41\n"}
FIXED = {"cart.py": "def total():\n    return 42\n"}
NEW = "test_b.py::test_b"
MOVED = {"test_a.py": None, "test_b.py": BROKEN["test_a.py"].replace("test_a", "test_b")}
MOVE = f"Fix\n\nFlake-move: {TEST} => {NEW}"


def test_each_older_commit_meets_the_bar_by_itself(door):
    def settings(luck, total):
        return {"settings.yaml": f"luck: {luck}\n\ntotal: {total}\n"}

    check = "grep -q -e 'total: 42' -e 'luck: good' settings.yaml && test ! -e broken.yaml"
    failing = door.commit(POLICY | shell_test(check) | settings("bad", 41))
    passing = door.commit(settings("good", 41))
    conflicting = door.commit(settings("bad", 40))
    still_failing = door.commit(settings("bad", 41) | {"broken.yaml": "a: 1\n"})
    door.history(settings("poor", 41) | {"broken.yaml": None}, settings("poor", 42))
    older = [failing, passing, conflicting, still_failing]

    answer = door.reproduce(SHELL_TEST, "--command", COMMAND, *(f"--failed-on={c}" for c in older))

    assert answer["verdict"] == "accepted"
    assert [(one["commit"], one["accepted"]) for one in answer["rerecorded"]] == [
        (commit, commit == failing) for commit in older
    ]
    said = [one["message"] for one in answer["rerecorded"]]
    assert "failed in none" in said[1]
    assert "settings.yaml does not apply" in said[2]
    assert "still fails" in said[3]
    assert door.is_clean()
    assert door.flakewarden("attempts", "verify").returncode == 0


def test_the_whole_change_goes_onto_the_older_commit_and_only_a_cause_can_conflict(door):
    older = door.commit({"a.py": "a\nb\n", "NEWS": "old\n", "gone.py": "x\n", "was.py": "t\n"})
    parent = door.commit({"a.py": "a\nb\nc\n", "NEWS": "new\n", "was.py": None, "is.py": "t\n"})
    (door.root / "run.sh").write_text("true\n")
    (door.root / "run.sh").chmod(0o755)
    fix = door.commit({"a.py": "A\nb\nc\n", "NEWS": "fixed\n", "gone.py": None, "is.py": "T\n"})
    checkout, places = Checkout(door.root), {"is.py": "was.py"}

    made = with_change(checkout, older, parent, fix, ["a.py"], places)

    files = {path: checkout.blob(blob) for path, blob in checkout.files(made, "").items()}
    assert files == {"a.py": b"A\nb\n", "NEWS": b"old\n", "was.py": b"T\n", "run.sh": b"true\n"}
    assert door.git("ls-tree", made, "run.sh").startswith("100755")
    assert door.git("status", "--porcelain") == ""
    with pytest.raises(Conflict, match="NEWS"):
        with_change(checkout, older, parent, fix, ["NEWS"], places)


@pytest.mark.parametrize("name", [TEST, NEW])
def test_a_fix_that_moves_its_test_is_reproduced_under_either_name(door, name):
    door.history(BROKEN | CART, MOVED | FIXED, MOVE)
    assert door.reproduce(name)["reason"] == "accepted"
    [kept] = door.attempts()
    assert kept.attempt.test_file.path == "test_a.py"


def test_a_move_onto_a_test_that_was_there_already_is_none(door):
    door.history(BROKEN | CART | {"test_b.py": MOVED["test_b.py"]}, MOVED | FIXED, MOVE)
    done = door.call(TEST)
    assert (done.returncode, "the parent has both" in done.stderr) == (2, True)


def test_the_review_refuses_before_any_run_until_a_second_person_accepts(door):
    sleeping = one_test(
        "time.sleep(0.001); assert total() == 42", "import time\nfrom cart import total"
    )
    door.history(BROKEN | CART, sleeping | FIXED)
    refused = door.reproduce(TEST)
    assert (refused["reason"], refused["parent"]["runs"]) == ("review-blocks", 0)
    assert refused["message"].startswith("test_a.py, line 5:")

    accepted = door.reproduce(TEST, "--accepted-by", "reviewer")
    assert (accepted["reason"], accepted["look"]) == ("accepted", 1)
    assert door.attempts()[-1].attempt.accepted_by == "reviewer"
