"""The door as a runner calls it: a frozen request in, an attempt out."""

import base64
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from hashlib import sha256

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import whole_name
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.run_dirs import temp_root
from flakewarden.bot.runner.harness.target import choose_suite, find_target
from flakewarden.bot.runner.jobs.reproduce.attempt import make_attempt
from flakewarden.bot.runner.jobs.reproduce.folder import read_folder
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.bot.runner.jobs.reproduce.schedule import EarlyRefusal, schedule, worktrees_a_side
from flakewarden.checks.attempts import Evidence, judge_attempt, spends_look
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from tests.attempts import POLICY as USUAL_POLICY
from tests.attempts import failure, kept_attempt
from tests.door import COMMAND, SHELL_TEST, TEST, one_test, shell_test

POLICY = Policy(reproduce={"min_runs": 5})


def look(door, parent, fix, said=None, conditions=None, **fields):
    """Shell commands stand for the test on each side, unless files are given."""
    is_shell = isinstance(parent, str)
    parent, fix = (shell_test(side) if is_shell else side for side in (parent, fix))
    request = Request(
        test=SHELL_TEST if is_shell else TEST,
        parent=door.commit(parent),
        fix=door.commit(fix),
        causes=("check.yaml" if is_shell else "test_a.py",),
        conditions=Conditions(**{"command": COMMAND if is_shell else None} | (conditions or {})),
        policy=POLICY,
        look=1,
    )
    progress = Progress(say=said.append) if said is not None else Progress()
    result = make_attempt(replace(request, **fields), Checkout(door.root), progress)
    result.write(door.outside / "attempts")
    assert door.is_clean()
    return result


def test_the_folder_holds_what_the_app_needs_to_reach_the_same_verdict(door):
    result = look(door, "exit 1", "exit 0", job="job-7", look=2)
    (kept,) = read_folder(door.outside / "attempts").attempts
    assert (kept.digest, kept.attempt.job, kept.attempt.look) == (result.digest, "job-7", 2)
    assert judge_attempt(kept, 2, POLICY) == result.verdict
    assert result.verdict.accepted
    assert not door.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("parent", "fix", "fields", "reason", "runs", "spent"),
    [
        ("exit 1", "exit 2", {}, "fix-failed", 2, True),
        ("exit 0", "echo", {"conditions": {"runs": 10}}, "not-reproduced", 10, True),
        ("exit 1", "tail -f /dev/null", {"conditions": {"timeout": 1}}, "fix-timed-out", 2, True),
        ("exit 1", "exit 0", {"test": "shell::another"}, "parent-absent", 1, False),
        ("exit 1", "exit 0", {"look": 3}, "too-few-runs", 0, False),
        ("exit 1", "exit 0", {"look": 21}, "too-many-looks", 0, False),
        ("exit 1", "exit 1 # mended", {}, "not-semantic", 0, False),
        ("exit 1", "exit 0", {"conditions": {"env": {"GIT_DIR": "x"}}}, "bad-request", 0, False),
        ("exit 1", "exit 0", {"conditions": {"preload": "lost.py"}}, "bad-request", 0, False),
    ],
)
def test_a_refusal_comes_as_soon_as_it_is_certain(door, parent, fix, fields, reason, runs, spent):
    result = look(door, parent, fix, **fields)
    assert (result.verdict.reason, len(result.attempt.runs)) == (reason, runs)
    assert spends_look(result.attempt) is spent


def test_fewer_runs_than_the_minimum_are_never_made(door):
    assert look(door, "exit 1", "exit 0", conditions={"runs": 1}).attempt.planned == 5


@pytest.mark.parametrize(("number", "registered", "planned"), [(1, 1, 1), (2, 1, 5), (1, 0, 5)])
def test_one_run_takes_a_first_look_and_the_registered_bytes(door, number, registered, planned):
    entry = {"path": "s.py", "sha256": sha256(b"1").hexdigest(), "tests": [SHELL_TEST]}
    policy = Policy(reproduce=POLICY.reproduce, shims=[entry])
    fields = {"look": number, "policy": policy, "shim": str(registered).encode()}
    result = look(
        door, "python -c 0; exit 1", "python -c 0", conditions={"preload": "s.py"}, **fields
    )
    assert (result.verdict.accepted, result.attempt.planned) == (True, planned)
    assert result.attempt.shim == sha256(fields["shim"]).hexdigest()


CASES = "@pytest.mark.parametrize('n', {})\ndef test_a(n):\n    assert n == 1"


@pytest.mark.parametrize(
    ("cases", "reason"),
    [
        ("range(1, 2)", "fix-absent"),  # the review would see that a list has lost one
        ("[1, pytest.param(2, marks=pytest.mark.skip)]", "fix-skipped"),
    ],
)
def test_a_fix_that_drops_or_skips_a_case_has_not_passed_it(door, cases, reason):
    parent, fix = ({"test_a.py": f"import pytest\n{CASES.format(c)}"} for c in ("[1, 2]", cases))
    assert look(door, parent, fix).verdict.reason == reason


def test_a_test_file_that_the_fix_adds_is_run_on_the_parent(door):
    fix = one_test("assert lib.ready", "import lib") | {"lib.py": "ready = 0"}
    result = look(door, {"lib.py": "ready = False"}, fix)
    assert [run.outcome for run in result.attempt.runs] == ["failed", "failed"]
    assert result.attempt.test_file.parent is None


def test_a_suite_command_with_a_report_is_run_as_it_stands(door):
    files = {f"web/{name}": text for name, text in shell_test("test -f built").items()}
    suite = {
        "command": COMMAND,
        "directory": "web",
        "setup": "[ -f ../test_a.py ] && touch built; :",
    }
    policy = Policy(reproduce=POLICY.reproduce, suites={"web": suite})
    result = look(door, files, one_test("pass"), test=SHELL_TEST, suite="web", policy=policy)
    assert result.verdict.accepted


API, WEB = {"directory": "api", "runner": "pytest"}, {"command": "npx jest"}
E2E = {"command": "playwright test --reporter=junit > {junit}"}


@pytest.mark.parametrize(
    ("suites", "test", "chosen"),
    [
        ({"api": API, "web": WEB}, "api/test_a.py::test_a", "api"),
        ({"api": API, "web": WEB}, "api/a.test.js > works", "web"),
        ({"web": WEB}, "test_a.py::test_a", ""),
        ({"api": API}, "com.example.ATest::works", "api"),
        ({"web": WEB, "e2e": E2E}, "[chromium] › e2e/a.spec.js › works", "e2e"),
        ({"web": WEB}, "e2e/a.spec.js › works", ""),
    ],
)
def test_the_suite_follows_from_the_tests_file(suites, test, chosen):
    assert choose_suite(test, Policy(suites=suites)) == chosen


@pytest.mark.parametrize(
    ("typed", "whole"),
    [
        ("a.spec.js › adds", "[web] › a.spec.js › cart › adds"),
        ("cart › adds", "[web] › a.spec.js › cart › adds"),
        ("[app] › a.spec.js › pays", "[app] › a.spec.js › cart › pays"),
        ("[app] › a.spec.js › cart › adds", None),
        ("a.spec.js › add", None),
    ],
)
def test_a_part_of_a_name_is_completed_within_its_project(typed, whole):
    reported = [f"[web] › a.spec.js › cart › {title}" for title in ("adds", "adds two", "pays")]
    assert whole_name(typed, [*reported, "[app] › a.spec.js › cart › pays"]) == whole


def test_no_credential_is_kept_and_the_runners_own_never_reach_the_run(door, monkeypatch):
    own = {
        name: f"{name.lower()}-0123456789"
        for name in (
            "GITHUB_TOKEN",
            "GH_TOKEN",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
            "FLAKEWARDEN_TOKEN",
        )
    }
    own["COPY"] = f"x-access-token:{own['GITHUB_TOKEN']}"
    inherited, passed = {"DEPLOY_KEY": "deploy-7f3a9c"}, {"DB_PASSWORD": "db-51e08b2d"}
    for name, value in (own | inherited).items():
        monkeypatch.setenv(name, value)
    show = "env | tee -a $OUTSIDE/env | grep -v '[<&]'; printf %s $DB_PASSWORD | base64"
    conditions = {
        "env": passed | {"ADMIN_PASSWORD": "pw4711"},
        "setup": f"unset ADMIN_PASSWORD; {show}; : {passed['DB_PASSWORD']}",
        "alongside": f"unset ADMIN_PASSWORD; {show}",
    }
    said, check = [], f"unset ADMIN_PASSWORD; {show}"
    result = look(door, f"{check}; false", check, said, conditions)
    assert result.verdict.accepted
    conditions["setup"] += "; false"
    assert look(door, "exit 1", "exit 0", said, conditions).verdict.reason == "set-up-failed"

    reached = (door.outside / "env").read_text()
    assert all(value in reached for value in (inherited | passed).values())
    assert not any(value in reached for value in own.values())
    kept = "".join([*said, *(path.read_text() for path in door.outside.rglob("*.json"))])
    assert "DEPLOY_KEY=[redacted]" in kept
    encoded = base64.b64encode(passed["DB_PASSWORD"].encode()).decode()
    for secret in (*(own | inherited | passed).values(), encoded, "pw4711"):
        assert secret not in kept


@pytest.mark.parametrize("root", ["/", "home", "project/build"])
def test_a_temp_root_that_holds_real_files_is_refused(tmp_path, monkeypatch, root):
    (tmp_path / root).mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / root))
    with pytest.raises(BadInput, match="set TMPDIR to a scratch folder"):
        temp_root(tmp_path / "project")


FAILED = Observation(outcome="failed", evidence=Evidence(output="", failures=(failure(),)))
PASSED = Observation(outcome="passed", evidence=Evidence(output=""))


@cache
def is_accepted(parent_failed, parent_passed, fix_failed, fix_passed, number):
    parent = [failure()] * parent_failed + ["passed"] * parent_passed
    fix = ["passed"] * fix_passed + [failure()] * fix_failed
    kept = kept_attempt(parent, fix, planned=50, look=number)
    return judge_attempt(kept, number, USUAL_POLICY).accepted


def simulated_look(chance, rates, number):
    """The door's own order of runs, early stop and verdict, with drawn outcomes."""
    early, counts = EarlyRefusal(50, number), Counter()
    for _, side in schedule(50):
        failed = chance.random() < rates[side]
        counts[side, failed] += 1
        if early.is_certain_after(side, FAILED if failed else PASSED):
            break
    if counts["fix", True]:  # one such attempt stands for all that differ only in its length
        return is_accepted(1, 0, 1, 0, number)
    return is_accepted(*(counts[s, f] for s in ("parent", "fix") for f in (True, False)), number)


def test_a_fix_that_changes_nothing_gets_through_20_looks_under_one_time_in_a_hundred():
    chance = random.Random(1)
    no_op = {"parent": 0.08, "fix": 0.08}  # near the rate at which it does best
    claims = [any(simulated_look(chance, no_op, k) for k in range(1, 21)) for _ in range(1000)]
    assert 0 < sum(claims) < 10
    real = {"parent": 0.3, "fix": 0}
    assert sum(simulated_look(chance, real, 1) for _ in range(100)) >= 95


@pytest.mark.parametrize("jobs", [1, 2, 3, 8, 9])
def test_runs_that_overlap_never_need_one_worktree(jobs):
    sides = [side for _, side in schedule(200)]
    most = max(sides[n : n + jobs].count(side) for n in range(400) for side in ("parent", "fix"))
    assert most == worktrees_a_side(jobs)


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.2])
def test_bad_spells_that_fail_two_runs_at_once_get_no_no_op_past_the_bar(rate):
    chance, sides = random.Random(1), [side for _, side in schedule(50)]

    def look():
        spells = [chance.random() < rate for _ in range(51)]
        failed = Counter(side for n, side in enumerate(sides) if spells[(n + 1) // 2])
        return not failed["fix"] and is_accepted(failed["parent"], 50 - failed["parent"], 0, 50, 1)

    assert sum(look() for _ in range(2000)) < 20


def test_a_mistyped_bare_name_is_told_the_nearest(door):
    commits = [door.commit({"test_a.py": "def test_veceq(): pass"})]
    with pytest.raises(BadInput, match="has a test 'test_vecqe'; the nearest: 'test_veceq'"):
        find_target(Checkout(door.root), commits, "test_vecqe", "", POLICY, Conditions())
