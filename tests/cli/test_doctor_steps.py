"""`doctor` on the action, and on the steps that workflows had in its place."""

import pytest

from flakewarden.bot.doctor.repository import examine_repository
from flakewarden.bot.shipped import shipped, shipped_workflow
from tests import own_steps

TESTS, RUNNER, CI = (f".github/workflows/{name}.yml" for name in ("tests", "flakewarden", "ci"))
ACTION = "acme/tools/deploy/action@v1"
NEW_TESTS, NEW_RUNNER = (shipped_workflow(f"{n}.yml", ACTION) for n in ("tests", "flakewarden"))
BY_HAND = own_steps.TESTS.replace("@v4", "@v7").replace("_SOURCE }}", "_SOURCE || 'a.whl' }}")
URL = "          url: ${{ vars.FLAKEWARDEN_URL }}\n"
MATRIX = ", strategy: {matrix: {a: [1, 2]}}"


def called(text, *more):
    """A reusable workflow, and one that calls it in a job for each of `more`."""
    calls = "".join(f"  j{n}: {{uses: ./{TESTS}{one}}}\n" for n, one in enumerate(more))
    caller = f"on: [push, pull_request, merge_group]\npermissions: write-all\njobs:\n{calls}"
    return {TESTS: "on: workflow_call\n" + text[text.index("jobs:") :], CI: caller}


CASES = {
    "as init writes them": ({}, []),
    "the old test job": ({TESTS: own_steps.TESTS}, ["node-20", "fork-install"]),
    "the old runner": ({RUNNER: own_steps.RUNNER}, ["node-20", "runner-timeout"]),
    "a source with a default": ({TESTS: BY_HAND}, []),
    "called once": (called(BY_HAND, ""), []),
    "called twice": (called(BY_HAND, "", ""), ["artifact-name"]),
    "called from a matrix": (called(BY_HAND, MATRIX), ["artifact-name"]),
    "named by an input": (called(BY_HAND.replace("github.job", "inputs.a"), "", ""), []),
    "the action called twice": (called(NEW_TESTS, "", ""), []),
    "a shorter limit": ({RUNNER: NEW_RUNNER.replace("1440", "60")}, []),
    "a limit from a variable": ({RUNNER: NEW_RUNNER.replace("1440", "${{ vars.A }}")}, []),
    "a longer limit": ({RUNNER: NEW_RUNNER.replace("1440", "7200")}, ["runner-timeout"]),
    "a bare template": ({TESTS: shipped("tests.yml")}, ["action-unnamed!"]),
    "a bare runner": ({RUNNER: shipped("flakewarden.yml")}, ["action-unnamed!"]),
    "no url": ({TESTS: NEW_TESTS.replace(URL, "")}, ["no-url!"]),
    "no url for the runner": ({RUNNER: NEW_RUNNER.replace(URL, "")}, ["runner-broken!"]),
    "the team's own action": (
        {TESTS: NEW_TESTS.replace(URL, "").replace(ACTION, "./.github/actions/flakewarden")},
        [],
    ),
    "a runner that tests": ({RUNNER: NEW_RUNNER.replace(" job: $", " run: $")}, ["runner-broken!"]),
    "a second runner is no test job": ({TESTS: NEW_RUNNER}, ["nothing-reports!"]),
}


@pytest.mark.parametrize(("files", "codes"), CASES.values(), ids=CASES)
def test_what_is_faulted(files, codes):
    files = {
        path: it.encode() for path, it in ({TESTS: NEW_TESTS, RUNNER: NEW_RUNNER} | files).items()
    }
    found = [one for one in examine_repository(files.get, files) if one.level != "ok"]
    assert [one.code + "!" * (one.level == "problem") for one in found] == codes
