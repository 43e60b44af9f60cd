"""Copies of a test that collide before the test itself begins."""

import json

from tests.door import Door

TESTS = """
    beforeAll(() => require("fs").mkdirSync(require("os").tmpdir() + "/taken"));

    it("works", () => {});
"""


def test_a_copy_whose_set_up_fails_is_not_hidden_by_one_that_passes(tmp_path, node_modules):
    door = Door(tmp_path)
    (door.root / "node_modules").symlink_to(node_modules)
    package = json.dumps({"scripts": {"test": "jest"}})
    door.commit({".gitignore": "node_modules", "package.json": package, "a.test.js": TESTS})
    done = door.shell("flakewarden measure --test 'a.test.js > works' --copies 2 --runs 1")
    assert done.stdout.count("failed 1 of 1") == 2, done.stdout + done.stderr
