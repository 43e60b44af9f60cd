import json
from dataclasses import replace
from datetime import date, timedelta
from hashlib import sha256

import pytest
import rfc8785

from flakewarden.checks.attempts import fix_ran, judge_attempt, next_look, read_bundle, spends_look
from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.gate.policy import Policy
from tests.attempts import POLICY, START, TEST, attempt_files, failure, kept_attempt, results

SHIM = "5" * 64
REGISTERED = Policy(shims=[{"path": "shim.py", "sha256": SHIM, "tests": [TEST]}])


def only(files, folder=""):
    (path,) = [path for path in files if path.rpartition("/")[0] == folder]
    return path


def resealed(content, **changes):
    content = rfc8785.dumps(json.loads(content) | changes)
    return {f"{sha256(content).hexdigest()}.json": content}


def test_an_accepted_attempt_states_its_probability_bound_and_location():
    verdict = judge_attempt(kept_attempt(results(7)), 1, POLICY)
    assert verdict.accepted
    assert verdict.probability == pytest.approx(0.00624, abs=1e-5)
    assert "below 5.8%" in verdict.message
    (location,) = verdict.locations
    assert (location.failed, len(location.digests), location.varies) == (7, 1, False)


@pytest.mark.parametrize(
    ("parent", "fix", "fields", "look", "reason"),
    [
        (results(6), None, {}, 1, "too-few-failures"),
        (results(7), None, {}, 2, "too-few-failures"),
        (results(0), None, {}, 1, "not-reproduced"),
        (["timed-out"] * 50, None, {}, 1, "not-reproduced"),
        (results(50), results(1), {}, 1, "fix-failed"),
        (results(50), ["passed"] * 49 + ["skipped"], {}, 1, "fix-skipped"),
        (results(50), ["passed"] * 49 + ["absent"], {}, 1, "fix-absent"),
        (results(50), ["passed"] * 49 + ["timed-out"], {}, 1, "fix-timed-out"),
        (results(50), ["passed"] * 49, {}, 1, "incomplete"),
        (results(50), ["passed"] * 49 + ["cancelled"], {}, 1, "incomplete"),
        (["absent"], [], {"planned": 50}, 1, "parent-absent"),
        (["skipped"], [], {"planned": 50}, 1, "parent-skipped"),
        (results(20, 20), None, {}, 1, "too-few-runs"),
        (results(50), None, {}, 21, "too-many-looks"),
        (results(50), None, {"ended": "cancelled"}, 1, "cancelled"),
        ([], [], {"planned": 50, "ended": "set-up-failed"}, 1, "set-up-failed"),
    ],
)
def test_refusals(parent, fix, fields, look, reason):
    assert judge_attempt(kept_attempt(parent, fix, **fields), look, POLICY).reason == reason


def test_too_few_failures_names_the_runs_for_the_next_look():
    assert judge_attempt(kept_attempt(results(5)), 1, POLICY).runs_needed == 116


def test_failures_are_counted_for_each_location():
    def judge(keys, values):
        parent = [failure("k", "KeyError")] * keys + [failure("v", "ValueError")] * values
        return judge_attempt(kept_attempt(parent + results(0, 50 - len(parent))), 1, POLICY)

    assert judge(6, 6).reason == "too-few-failures"
    assert "at most 6 of them at one location" in judge(6, 6).message
    assert [place.location for place in judge(7, 6).locations] == ["KeyError"]


@pytest.mark.parametrize(("words", "varies"), [("abcdeaaa", True), ("abcdaaaa", False)])
def test_runs_that_say_something_new_most_times(words, varies):
    parent = [failure(f"no {word}", "LookupError") for word in words] + results(0, 42)
    (location,) = judge_attempt(kept_attempt(parent), 1, POLICY).locations
    assert location.varies is varies


@pytest.mark.parametrize(
    ("parent", "fields", "look", "reason"),
    [
        ([failure()], {}, 1, "accepted"),
        (["passed"], {}, 1, "not-reproduced"),
        ([failure()], {}, 2, "shim-not-enough"),
        ([failure()], {"shim": "6" * 64}, 1, "shim-not-enough"),
        ([failure()], {"test": "tests/test_a.py::test_other"}, 1, "shim-not-enough"),
    ],
)
def test_one_run_under_a_registered_shim(parent, fields, look, reason):
    kept = kept_attempt(parent, policy=REGISTERED, **{"mode": "shim", "shim": SHIM} | fields)
    assert judge_attempt(kept, look, REGISTERED).reason == reason


def test_only_an_accepted_test_gets_a_record():
    assert kept_attempt(results(7)).recorded
    assert not any(path.startswith("records/") for path in attempt_files(results(6)))


def test_runs_that_meet_the_bar_explain_nothing_without_a_record():
    kept = kept_attempt(results(7), look=2)
    assert judge_attempt(kept, 1, POLICY).reason == "unverified"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path, content: {"0" * 64 + ".json": content}, "name is not the SHA-256"),
        (lambda path, content: {path: content.replace(b"finished", b"cancelled")}, "SHA-256"),
        (lambda path, content: {path: content + b"\n"}, "not canonical"),
        (lambda path, content: {path: b"\xef\xbb\xbf" + content}, "not canonical"),
        (lambda path, content: {path: content[:-9]}, "unreadable"),
        (lambda path, content: {path: b"[" * 100_000}, "unreadable"),
        (lambda path, content: resealed(content, look=1.5), "float"),
        (lambda path, content: resealed(content, look="1"), "look"),
        (lambda path, content: resealed(content, schema=3), "schema"),
        (lambda path, content: resealed(content, runs=[]), "counts"),
        (lambda path, content: resealed(content, planned=5), "more runs"),
    ],
)
def test_a_damaged_attempt_is_refused_alone(damage, cause):
    good, bad = attempt_files(results(8)), attempt_files(results(7))
    path = only(bad)
    damaged = damage(path, bad.pop(path))
    bundle = read_bundle(good | bad | damaged)
    assert [f"{kept.digest}.json" for kept in bundle.attempts] == [only(good)]
    assert judge_attempt(bundle.attempts[0], 1, POLICY).accepted
    attempt, record = bundle.refusals
    assert cause in attempt.cause
    assert (record.path, record.is_attempt) == (only(bad, "records"), False)


def test_a_key_from_a_later_version_is_ignored():
    files = attempt_files(results(7))
    newer = resealed(files.pop(only(files)), host="runner-1")
    assert judge_attempt(read_bundle(files | newer).attempts[0], 1, POLICY).accepted


def test_attempts_that_share_an_id_are_refused():
    files = attempt_files(results(1), id="x") | attempt_files(results(2), id="x")
    bundle = read_bundle(files | attempt_files(results(3), id="y"))
    assert [kept.attempt.id for kept in bundle.attempts] == ["y"]
    assert ["same id" in refusal.cause for refusal in bundle.refusals] == [True, True]


@pytest.mark.parametrize("folder", ["records", "evidence"])
@pytest.mark.parametrize("lost", [False, True])
def test_an_edited_or_lost_file_explains_nothing(folder, lost):
    files = attempt_files(results(7))
    path = next(path for path in files if path.startswith(folder))
    content = files.pop(path)
    (kept,) = read_bundle(files if lost else files | {path: content.replace(b"t", b"T")}).attempts
    assert kept.problems[0].startswith(path)
    assert judge_attempt(kept, 1, POLICY).reason == "unverified"


def test_a_record_borrowed_from_another_attempt_explains_nothing():
    files = attempt_files(results(7))
    borrower = resealed(files.pop(only(files)), fix="c" * 40)
    (kept,) = read_bundle(files | borrower).attempts
    assert not kept.recorded
    assert "another attempt" in kept.problems[0]


def look_after(*attempts, test=TEST, suite="", decisions=()):
    files = {path: content for files in attempts for path, content in files.items()}
    return next_look(read_bundle(files), test, suite, POLICY, decisions)


def refused(**fields):
    return attempt_files([failure()], [failure()], planned=50, **fields)


def test_refused_cancelled_and_unreadable_attempts_are_looks():
    cancelled = attempt_files([], [], planned=50, ended="cancelled")
    assert look_after() == 1
    assert look_after(refused(), cancelled, {"x.json": b"?"}, {".gitkeep": b""}) == 4


def test_a_damaged_attempt_that_still_names_its_test_costs_no_other_test_a_look():
    files = refused()
    files[only(files)] = json.dumps(json.loads(files[only(files)]), indent=2).encode()
    assert (look_after(files), look_after(files, test="other")) == (2, 1)


def test_a_look_is_given_back_when_the_fix_never_ran():
    files = attempt_files(["absent"], [], planned=50, ended="refused-early")
    attempt = read_bundle(files).attempts[0].attempt
    assert (fix_ran(attempt), spends_look(attempt), look_after(files)) == (False, False, 1)
    assert spends_look(replace(attempt, ended="cancelled"))


def test_looks_start_again_after_an_accepted_fix():
    assert look_after(refused(), attempt_files(results(8), look=2), refused()) == 2


def test_an_acceptance_that_undercounted_its_look_resets_nothing():
    assert look_after(refused(), attempt_files(results(7), look=1)) == 3


def test_parameter_cases_share_looks_with_their_function_and_suites_do_not():
    assert look_after(refused(test=f"{TEST}[1]"), refused(test=f"{TEST}[2]")) == 3
    assert look_after(refused(), refused(test=f"{TEST}[2]"), test=f"{TEST}[1]") == 2
    assert look_after(refused(suite="unit"), refused(suite="slow"), suite="unit") == 2


def test_a_decision_resets_the_looks_once():
    def reset(day, test=TEST):
        return [Decision(test_id=test, reason="r", decided_on=date(2027, 1, day), reset_looks=True)]

    spent = [refused() for _ in range(20)]
    assert look_after(*spent) == 21
    assert look_after(*spent, decisions=reset(4, "other")) == 21
    assert look_after(*spent, decisions=reset(3)) == 21
    assert look_after(*spent, decisions=reset(4)) == 1
    assert look_after(*spent, refused(), refused(), decisions=reset(4)) == 3
    assert look_after(*spent, refused(made_at=START + timedelta(days=9)), decisions=reset(6)) == 2
