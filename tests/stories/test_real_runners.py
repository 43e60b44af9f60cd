"""The App with real test jobs. The demo is the whole story with pytest."""

import json

from flakewarden.checks.jobs.reproduce import Look
from tests.stories.driver import FILE, POLICY, RUNNER, TEST, lease_file
from tests.stories.real import Real
from tests.stories.runner import trailers

RED = ("failure", "1 red")
PYTEST = ("python", "-m", "pytest", "-q")
FLAKY = {FILE: "import os\n\n\ndef test_total():\n    assert os.environ['LUCK'] == 'good'\n"}
DAY = "export const day = (at) => new Date(at).getDate();\n"
DAY_TEST = "day.test.js > gives the day of an order"
VITEST = {
    "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest"}}),
    "day.js": DAY,
    "day.test.js": """\
import { expect, test } from 'vitest';
import { day } from './day.js';

test('gives the day of an order', () => {
  expect(day('2027-01-04T20:00:00Z')).toBe(4);
});
""",
    POLICY: "[reproduce]\nmin_runs = 5\n",
}


def junit(*cases):
    report = f"<testsuite failures='0'>{''.join(cases)}</testsuite>"
    return ("sh", "-c", 'printf %s "$0" > junit.xml; exit "${CODE:-0}"', report)


def test_the_whole_story_with_vitest(begin, tmp_path, node_modules):
    story = begin(RUNNER | VITEST)
    real = Real(story, tmp_path, ("vitest", "run"), node_modules)
    assert real.ci(TZ="Asia/Tokyo").returncode == 1
    assert real.ci(real.run, TZ="UTC").returncode == 0
    assert story.verdict() == RED
    assert "expected 5 to be 4" in story.summary()

    pull = story.open_pr({"day.js": f"// In UTC.\n{DAY}"}, trailers(DAY_TEST, "day.js"))
    assert "`day.js` is comment-only" in story.summary(pull)
    story.amend(pull, {"day.js": DAY.replace("getDate()", "getDate() + 0")})
    story.comment(pull, "/flake reproduce env=TZ=Asia/Tokyo")
    assert real.work().returncode == 1
    assert "The test still fails on the fix." in story.summary(pull)
    story.amend(pull, {"day.js": DAY.replace("getDate", "getUTCDate")})
    story.comment(pull, "/flake reproduce env=TZ=Asia/Tokyo")
    assert real.work().returncode == 0
    real.ci(pull)
    assert story.verdict(pull) == ("success", "1 explained")
    assert "**Accepted at [look 2]" in story.summary(pull)

    story.merge(pull, "squash")
    story.advance(minutes=3)
    assert story.verdict() == ("neutral", "No test results for this commit, 1 explained")
    story.push("main", {"day.js": "export const day = (at) => new Date(at).getDay() + 3;\n"})
    real.ci(TZ="Asia/Tokyo")
    assert story.verdict() == RED
    assert "has recurred with that fix in place" in story.summary()


def test_a_lease_forgives_a_real_job_but_not_a_collection_error_beside_it(begin, tmp_path):
    story = begin(FLAKY | lease_file())
    real = Real(story, tmp_path, (*PYTEST, "--continue-on-collection-errors"))
    done = real.ci(LUCK="bad")
    assert done.returncode == 0
    assert f"owned by @author until 2027-01-14: {TEST}" in done.stderr
    assert story.verdict() == ("neutral", "1 owned")

    story.push("main", {"tests/test_broken.py": "import nothing_of_the_kind\n"})
    assert real.ci(LUCK="bad").returncode == 1


def test_a_runner_that_dies_with_no_failure_in_its_report_keeps_its_exit_code(story, tmp_path):
    real = Real(story, tmp_path, junit("<testcase classname='C' name='t'/>"))
    assert real.ci("main", "--report", "junit.xml", CODE="6").returncode == 6
    assert "is incomplete" in story.summary()


def test_two_cases_with_one_name_are_a_failure_and_no_flake(story, tmp_path):
    cases = "<testcase classname='C' name='t'><failure message='no'/></testcase>"
    real = Real(story, tmp_path, junit(cases, "<testcase classname='C' name='t'/>"))
    assert real.ci("main", "--report", "junit.xml", CODE="1").returncode == 1
    assert story.verdict() == ("success", "No flaky failures")
    assert "It has 1 failure on record" in story.comment(story.issue(), "/flake status C::t")


def test_two_identical_clean_cases_are_flagged_as_a_possible_retry(story, tmp_path):
    real = Real(story, tmp_path, junit(*["<testcase classname='C' name='t'/>"] * 2))
    real.ci("main", "--report", "junit.xml")
    assert "more than once, which may hide a failed try" in story.summary()
    repo_ledger = story.stage.service.ledger.of(story.repo.id)
    assert [run.executed for run in repo_ledger.runs.on(story.repo.sha("main"))] == [1]


def test_a_forks_flake_arrives_by_its_artifacts(begin, tmp_path):
    story = begin(FLAKY)
    real = Real(story, tmp_path, PYTEST)
    pull = story.open_pr({"a.py": "a = 1\n"}, by="stranger", fork=True)
    assert "the upload is kept" in real.ci(pull, LUCK="bad").stderr
    real.ci(real.run, LUCK="good")
    assert story.verdict(pull) == RED


def test_a_lease_hides_nothing_from_a_look_and_no_credential_is_kept(begin, tmp_path):
    secret = "correct-horse-battery-staple"
    second_time = """\
import os, pathlib

def test_total():
    print(dict(os.environ))
    count = pathlib.Path(os.environ['OUTSIDE'], 'WHICH')
    count.write_text(count.read_text() + '.' if count.exists() else '.')
    assert count.read_text() != '..' and count.name == 'fix', dict(os.environ)
"""
    policy = {POLICY: "[reproduce]\nmin_runs = 5\n"}
    story = begin(RUNNER | policy | lease_file() | {FILE: second_time.replace("WHICH", "parent")})
    story.flake()
    pull = story.open_pr({FILE: second_time.replace("WHICH", "fix")}, trailers(causes=FILE))
    story.ci(pull)
    story.comment(pull, "/flake reproduce")

    done = Real(story, tmp_path, PYTEST).work(DATABASE_PASSWORD=secret, GITHUB_TOKEN="runners-own")

    assert "Fix: 1 of 2 failed" in story.summary(pull)  # pass, then fail
    assert story.verdict(pull) == ("neutral", "1 owned")
    [look] = story.stage.service.router.warden(
        story.stage.service.ledger.named(story.repo.name)
    ).jobs.ended(Look)
    files = story.stage.service.ledger.of(story.repo.id).attempt_files(look.result.digest)
    kept = b"".join(files.values()).decode() + done.stdout + done.stderr
    assert "DATABASE_PASSWORD" in kept
    oidc = story.repo.dispatched[-1].variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"]
    for hidden in (secret, "runners-own", oidc, "ACTIONS_ID_TOKEN_REQUEST_TOKEN"):
        assert hidden not in kept
