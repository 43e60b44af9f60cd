"""`hunt --fix`, with real pytest."""

import json

from tests.door import POLICY, Door
from tests.reproduction.test_hunt import POLLUTER, SHOP


def test_one_patch_cures_the_tests_of_one_cause_and_is_held_for_applying(tmp_path):
    door = Door(tmp_path)
    door.commit(SHOP | POLLUTER | POLICY)
    answer = json.loads(door.flakewarden("hunt", "--fix", "--json").stdout)
    [patch] = answer["patches"]
    assert patch["verdict"] == "fixed"
    assert {patch["test"], *patch["cures"]} == {one["test"] for one in answer["flakes"]}
    assert door.git("status", "--porcelain") == ""
    applied = door.flakewarden("fix", "--test", patch["test"], "--apply")
    assert (applied.returncode, "proven earlier" in applied.stderr) == (0, True)
