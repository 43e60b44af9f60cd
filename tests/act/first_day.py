"""act runs the workflows that `init` makes against the real App. Start it with `make test-act`.

The file's name keeps it out of `make test`.
"""

import json
import os
import re
import socket

import psutil
import pytest

from tests.act import shop
from tests.act.index import serving
from tests.act.interpreter import offered
from tests.act.machine import NEW, TOKEN, TOOLS, Machine, link_programs, publish
from tests.act.team import Init, luck
from tests.stories.telling import telling

GREEN, RED = ("success", "No flaky failures"), ("failure", "1 red")
# What a step may differ from its neighbour in.
OF_THE_STEP = re.compile(r"GITHUB_.*|INPUT_.*|FLAKEWARDEN_.*|PYTEST_.*|NOTE|SHLVL|_")


@pytest.fixture(scope="session", autouse=True)
def _only_loopback():
    up = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    assert up == ["lo"], "run `make test-act`, which makes a network namespace with only loopback"


@pytest.fixture(scope="session")
def init(tmp_path_factory):
    return Init.run(tmp_path_factory.mktemp("init"))


@pytest.fixture(scope="session")
def fittings(tmp_path_factory):
    action, programs = map(tmp_path_factory.mktemp, ("action", "programs"))
    return {"action": publish(action), "programs": link_programs(programs)}


@pytest.fixture
def begin(stage, init, fittings, tmp_path):
    with telling(stage) as begin_story, serving(TOOLS / "packages") as index:

        def begin(steps=None):
            story = begin_story(init.files(steps))
            return story, Machine(story, tmp_path, index=index, **fittings)

        yield begin


def runs_on(story, commit):
    return story.stage.service.ledger.of(story.repo.id).runs.on(commit)


def seen(job, note="tests.json"):
    return json.loads((job.folder / note).read_text())


def lasting(env):
    return {name: value for name, value in env.items() if not OF_THE_STEP.fullmatch(name)}


def test_a_push_is_recorded_and_its_tests_keep_their_old_python(begin, init):
    witness = "      - run: NOTE={}.json python3 conftest.py\n"
    story, machine = begin(witness.format("before") + init.steps + witness.format("after"))
    run = story.start_ci()

    job = machine.run(run, **luck(good=True))

    assert job.passed
    [recorded] = runs_on(story, story.repo.sha("main"))
    assert (recorded.executed, recorded.failed, recorded.origin.branch) == (4, 0, "main")
    assert (recorded.ci.run, recorded.ci.workflow) == (str(run.id), run.trigger.path)
    assert not run.artifacts
    assert story.verdict() == GREEN
    before, tests, after = (seen(job, f"{note}.json") for note in ("before", "tests", "after"))
    assert tests["python"] == [3, 10]
    assert tests["env"]["PATH"] == os.pathsep.join(map(str, machine.path))
    assert lasting(after["env"]) == lasting(before["env"])
    # `run` gives pytest its hook this way.
    hook = {"PYTHONPATH": tests["env"]["PYTHONPATH"]}
    assert lasting(tests["env"]) == lasting(before["env"]) | hook


def test_a_forks_flake_reaches_its_check_through_the_artifact(begin):
    story, machine = begin()
    pull = story.open_pr({"a.py": "a = 1\n"}, by="stranger", fork=True)
    run = story.start_ci(pull)

    job = machine.run(run, **luck(good=False))

    assert not job.passed
    assert len(run.artifacts) == 1
    assert "not uploaded: FLAKEWARDEN_URL is not set" in job.log
    assert [(one.fork, one.failed) for one in runs_on(story, pull.head)] == [(True, 1)]
    assert machine.run(run.rerun(), **luck(good=True)).passed
    assert story.verdict(pull) == RED
    assert shop.TEST in story.summary(pull)


def test_a_flake_stays_red_until_the_runners_job_accepts_its_fix(begin):
    story, machine = begin()
    run = story.start_ci()
    assert not machine.run(run, **luck(good=False)).passed
    assert machine.run(run.rerun(), **luck(good=True)).passed
    assert story.verdict() == RED

    pull = story.open_pr(shop.FIX, shop.CLAIM)
    assert machine.run(story.start_ci(pull), **luck(good=False)).passed
    assert story.check(pull).conclusion != "success"
    _diagnosis, dispatched = story.repo.dispatched

    job = machine.run(dispatched, **luck(good=False))

    assert job.passed
    tests = seen(job)
    assert tests["python"] == [3, 10]
    assert not {TOKEN, dispatched.variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"]} & {
        *tests["env"].values()
    }
    assert story.verdict(pull) == ("success", "1 explained")
    assert "**Accepted at [look 1]" in story.summary(pull)


def test_a_rerun_while_the_app_is_down_forgives_nothing(begin):
    story, machine = begin()
    run = story.start_ci()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        machine.vars["FLAKEWARDEN_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot reach the App" in machine.run_unheard(run, **luck(good=False)).log
    assert run.artifacts
    assert not run.rerun().artifacts
    machine.vars["FLAKEWARDEN_URL"] = story.stage.url

    assert machine.run(run, **luck(good=True)).passed

    assert story.verdict() == RED
    assert shop.TEST in story.summary()


def test_a_forks_job_uses_the_action_twice_in_a_checkout_of_another_user(begin, init):
    # A namespace has one user, so git is told to see another, as it does in a `container:` job.
    disown = """\
      - run: echo GIT_TEST_ASSUME_DIFFERENT_OWNER=1 >>"$GITHUB_ENV"
      - run: git status 2>&1 | grep safe.directory
"""
    again = f"{init.steps.rstrip()}\n          options: --suite again\n"
    story, machine = begin(disown + init.steps + again)
    pull = story.open_pr({"a.py": "a = 1\n"}, by="stranger", fork=True)
    run = story.start_ci(pull)

    assert machine.run(run, **luck(good=True)).passed

    assert len(run.artifacts) == 2
    assert {one.suite for one in runs_on(story, pull.head)} == {"tests", "again"}
    assert machine.index.asked.count("/simple/click/") == 1


@pytest.mark.parametrize("project", ["uv", "mdurl", "hatchling"])
def test_a_package_without_its_locked_hash_stops_the_job(begin, project):
    story, machine = begin()
    machine.index.altered = project

    job = machine.run(story.start_ci(), **luck(good=True))

    assert not job.passed
    assert re.search("Hash mismatch|does not have the hash in uv.lock", job.log)
    assert not (job.folder / "tests.json").exists()


def test_with_no_newer_python_one_is_downloaded(begin, tmp_path):
    story, machine = begin()
    machine.path.remove(NEW)
    pythons = {"UV_PYTHON_DOWNLOADS_JSON_URL": offered(tmp_path), "UV_PYTHON_INSTALL_MIRROR": ""}

    job = machine.run(story.start_ci(), **pythons, **luck(good=True))

    assert job.passed
    assert seen(job)["python"] == [3, 10]
    assert not list((job.folder / "home").glob(".local/*/*"))  # where uv puts Pythons for good
    assert story.verdict() == GREEN


def test_with_no_newer_python_one_is_asked_of_the_mirror(begin):
    story, machine = begin()
    machine.path.remove(NEW)

    job = machine.run(story.start_ci(), **luck(good=True))

    assert any(re.match(r"/pythons/.*/cpython-3\.1[1-9]", path) for path in machine.index.asked)
    assert not job.passed  # the mirror has none
    assert "Name one with the input `python`" in job.log
