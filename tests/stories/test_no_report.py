"""A commit with no test report: skipped, held for approval, or from a job that could not send."""

from dataclasses import replace

from tests.stories.driver import TEST
from tests.stories.visiting import Visitor

CI = ".github/workflows/ci.yml"
WORKFLOW = """\
on: [push, pull_request]
jobs:
  changes: {}
  test:
    name: Tests on ${{ matrix.os }}
    needs: changes
    if: needs.changes.outputs.code == 'true'
    steps:
      - run: flakewarden run -- pytest
  deploy: {needs: test, environment: production}
"""
LEFT_OUT = {"changes": "success", "Tests on ${{ matrix.os }}": "skipped", "deploy": "skipped"}
SILENT = {"changes": "success", "Tests on linux": "success", "deploy": "skipped"}
GREEN, SKIPPED = ("success", "No flaky failures"), ("neutral", "Tests were skipped")
MISSING, HELD = ("failure", "1 missing report"), (None, "Waiting for a workflow's approval")


def ends(story, run, jobs):
    for name, conclusion in jobs.items():
        run.list_job(name, conclusion)
    run.finish()
    story.settle()


def reports(story, run, *failing):
    run.list_job("Tests on linux", "failure" if failing else "success")
    story.upload(run, *failing, ci=replace(story.packed(run).ci, job="test"))
    return run


def calls(story, part):
    return sum(part in one.path and story.repo.name in one.path for one in story.hub.requests)


def test_a_test_job_that_is_skipped_blocks_nothing_and_is_no_pass(story):
    pull = story.open_pr({"README.md": "Words.\n"})  # its branch is older than the workflow
    story.push("main", {CI: WORKFLOW.replace("flakewarden run -- pytest", "make test")})
    code = story.open_pr({"a.py": "a = 1\n"})
    ends(story, reports(story, story.start_ci(code)), {})
    assert (story.verdict(code), calls(story, "/jobs")) == (GREEN, 0)

    ends(story, run := story.start_ci(pull), LEFT_OUT)
    assert story.verdict(pull) == SKIPPED
    assert "skipped the tests of the job `test`, by an `if:`" in story.summary(pull)

    ends(story, run.rerun(), LEFT_OUT | {"changes": "failure"})
    assert story.verdict(pull) == MISSING
    assert "a job under `needs` did not succeed" in story.summary(pull)

    ends(story, reports(story, run.rerun(), TEST), {})
    ends(story, run.rerun(), LEFT_OUT)
    assert story.verdict(pull) == MISSING
    assert "skipped tests that had failed" in story.summary(pull)


def test_a_run_that_awaits_approval_keeps_the_check_waiting(begin):
    story = begin({CI: WORKFLOW})
    pull = story.open_pr({"a.py": "a = 1\n"})
    (run := story.start_ci(pull)).hold()
    story.settle()
    assert story.verdict(pull) == HELD
    assert "Someone with write access must approve it" in story.summary(pull)

    run.approve().wait_for_environment("Tests on linux")
    story.advance(minutes=11)
    assert story.verdict(pull) == HELD
    assert "**Review deployments**" in story.summary(pull)

    reports(story, run.approve()).wait_for_environment("deploy")
    story.settle()
    assert story.verdict(pull) == GREEN
    assert "Notes" not in story.summary(pull)


def test_an_approval_that_never_comes_costs_little_and_ends(begin):
    story = begin({CI: WORKFLOW})
    failed, deleted = (story.open_pr({name: "a = 1\n"}, fork=True) for name in ("a.py", "b.py"))
    runs = [story.start_ci(failed), story.start_ci(deleted)]
    for run in runs:
        run.hold()
    story.settle()
    runs[0].finish("failure")
    story.repo.runs.remove(runs[1])
    story.advance(days=2)
    assert (story.verdict(failed), story.verdict(deleted)) == (MISSING, HELD)

    story.hub.requests.clear()
    story.advance(hours=23)
    assert calls(story, "/actions/runs") == 0
    story.advance(days=28)
    assert story.verdict(deleted) == MISSING
    assert all("was not approved in time" in story.summary(one) for one in (failed, deleted))
    story.hub.requests.clear()
    story.advance(days=2)
    assert calls(story, "/actions/runs") == 0


def test_the_first_day(story):
    def page(query=""):
        return Visitor(story.stage.url).get(f"/{story.repo.name}{query}").text

    other = story.open_pr({"a.py": "a = 1\n"})
    assert story.verdict() == story.verdict(other) == ("neutral", "No test results yet")
    status = story.status()
    assert (status["conclusion"], status["untested"]["code"]) == ("neutral", "no-results")
    for text in story.summary(), status["summary"], story.comment(other, "/flake status"):
        assert "No test results have arrived" in text
        assert "`flakewarden init`" in text
    assert "No test results have arrived" in page()

    set_up = story.open_pr({CI: WORKFLOW})
    run = story.start_ci(set_up)
    story.settle()
    assert story.verdict(set_up) == (None, "Waiting for test reports")
    ends(story, run, SILENT)
    assert story.verdict(set_up) == MISSING
    assert "`ci.yml`, attempt 1" in story.summary(set_up)
    assert "no test report from the job `test`" in story.summary(set_up)

    ends(story, reports(story, run.rerun()), {})
    assert story.verdict(set_up) == GREEN
    assert story.verdict() == story.verdict(other) == ("neutral", "No test results for this commit")
    assert "No test results have arrived for this commit" in page(f"?pull={other.number}")


def test_a_run_is_held_to_the_workflow_that_it_ran(begin):
    story = begin({CI: WORKFLOW.replace("flakewarden run -- pytest", "pytest")})
    old = story.open_pr({"a.py": "a = 1\n"})
    run = story.start_ci(old)
    story.push("main", {CI: WORKFLOW})
    ends(story, run, SILENT)
    assert story.verdict(old) == ("neutral", "No test results yet")
    assert "Update the branch" in story.summary(old)

    run = story.start_ci(old)
    story.push("main", {CI: WORKFLOW.replace("  test:", "  unit:")})
    ends(story, reports(story, run), {})
    assert story.verdict(old) == GREEN
