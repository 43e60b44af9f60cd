import json
from datetime import UTC, datetime, timedelta

import pytest

TEST = "tests/test_a.py::test_a"
PLAIN = "def test_a():\n    assert total() == 3\n"
SKIPPED = "@pytest.mark.skip\n" + PLAIN
CLAIM = f"Fix\n\nFlake-cause: {TEST} => tests/test_a.py\nFlake-mechanism: clock"


def lease(days):
    end = (datetime.now(UTC) + timedelta(days=days)).date().isoformat()
    row = {"test_id": TEST, "owner": "@owner", "reason": "clock skew, #1", "expires_on": end}
    return {"ci/flake_leases.json": json.dumps({"leases": [row]})}


@pytest.fixture
def branch(project):
    project.commit({"tests/test_a.py": PLAIN})
    project.git("switch", "--create", "topic")
    return project


def findings(project, *arguments):
    done = project.flakewarden("review", "main", "topic", "--json", *arguments)
    found = [(f["rule"], f["line"], f["blocking"]) for f in json.loads(done.stdout)["findings"]]
    assert done.returncode == any(blocking for *_, blocking in found)
    return found


def test_a_claim_in_any_commit_of_the_patch_is_reviewed(branch):
    branch.commit({"tests/test_a.py": "def test_a():\n    sleep(1)\n    assert total()\n"}, CLAIM)
    branch.commit({"README.md": "a"})
    assert findings(branch) == [("sleep", 2, True), ("loosened-assertion", 3, True)]


def test_a_patch_cannot_lease_its_own_skip(branch):
    branch.commit({"tests/test_a.py": SKIPPED, **lease(5)})
    assert findings(branch, "--suspect", TEST) == [("skip", 1, True)]


@pytest.mark.parametrize(("days", "expected"), [(5, []), (-5, [("skip", 1, True)])])
def test_leases_come_from_the_tip_of_the_base(branch, days, expected):
    branch.commit({"tests/test_a.py": SKIPPED})
    branch.git("switch", "main")
    branch.commit(lease(days))
    assert findings(branch) == expected


def test_what_the_base_removed_since_is_not_the_patchs(project):
    project.commit({"pytest.ini": "[pytest]\nreruns = 2\n"})
    project.git("branch", "topic")
    project.commit({"pytest.ini": "[pytest]\n"})
    assert findings(project) == []


def test_what_a_person_reads(branch):
    branch.commit({"pytest.ini": "[pytest]\naddopts = --reruns 2\n"}, "Fix\n\nFlake-cause: a")
    done = branch.flakewarden("review", "main", "HEAD")
    assert done.stdout.splitlines() == [
        "pytest.ini:2: blocks, retry",
        "    The patch adds `--reruns`: a retry turns a failure green. Remove it, then fix the "
        "cause (`flakewarden diagnose`) or own the test (`/flake lease`).",
        "1 blocking, 0 listed.",
    ]
    assert done.stderr.startswith(f"warning: {branch.git('rev-parse', 'HEAD')[:12]}, line 3: ")


def test_commits_with_nothing_in_common_are_a_wrong_call(branch):
    branch.git("switch", "--orphan", "other")
    branch.commit()
    done = branch.flakewarden("review", "main", "other", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no common commit" in done.stderr


def test_a_part_of_a_suspects_name_is_refused(branch):
    done = branch.flakewarden("review", "main", "topic", "--suspect", "test_a")
    assert done.returncode == 2
    assert "full identity" in done.stderr
    assert findings(branch, "--suspect", "[chromium] › cart.spec.ts › adds") == []
