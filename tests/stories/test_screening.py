"""A pull request's new and edited tests are screened, by the runner or in a CI job."""

import time
from dataclasses import replace
from functools import partial

import pytest

from flakewarden.bot.runner.client import AppError
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.hunting.model import Failed, Flake, Hunt
from flakewarden.checks.hunting.sending import as_uploads, empty_run
from tests.stories.driver import FILE, FILES, OTHER, POLICY, RUNNER, TEST, failure
from tests.stories.runner import Runner, trailers

NEW = f"{FILE}::test_new"
ALL = [TEST, OTHER, NEW]


@pytest.fixture
def begin(begin):
    return partial(begin, screening=True)


def with_new(body="rows.append(1)", above=""):
    return {FILE: f"{above}{FILES[FILE]}\n\ndef test_new():\n    {body}\n"}


def latent(test=NEW, **fields):
    usual = {
        "mechanism": "shared-state",
        "conditions": Conditions(twice=True),
        "evidence": ("It failed 6 of 6 runs twice in one process, and 0 of 6 alone.",),
        "culprits": (Culprit(kind="global", name="rows", file=FILE, line=10),),
        "file": FILE,
        "line": 10,
    }
    return Flake(commit="any", test=test, runs=6, failed=6, **usual | fields)


def plain(**failed):
    said = failure(NEW, **failed)
    return latent(mechanism="randomness", conditions=Conditions(), by_itself=True, failure=said)


def hunt(*flakes, **fields):
    return Hunt(commit="any", flakes=flakes, **{"tests": 1} | fields)


def adds_a_test(story, **options):
    pull = story.open_pr(with_new(), **options)
    story.ci(pull, tests=ALL)
    return pull


def push(story, pull, files):
    story.push(pull.branch, files)
    story.ci(pull, tests=ALL)


@pytest.mark.parametrize(
    "files",
    [
        {"cart.py": "def total(prices):\n    return 0\n"},
        {FILE: f"# A comment.\nimport os\n{FILES[FILE]}"},
        {FILE: "def test_total():\n    pass\n"},
        {FILE: None, "tests/test_moved.py": FILES[FILE]},
    ],
)
def test_a_pull_request_that_adds_and_edits_no_test_dispatches_nothing(begin, files):
    story = begin(RUNNER)
    story.ci(pull := story.open_pr(files))
    assert (story.verdict(pull), story.repo.dispatched) == (("success", "No flaky failures"), [])
    assert "adds or edits no test" in story.comment(pull, "/flake screen")
    assert story.repo.dispatched == []


def test_the_check_waits_for_one_screening_of_each_version_of_the_tests(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    assert story.verdict(pull) == (None, "Screening new tests")
    runner = Runner(story).claim()
    assert (runner.order.task.commit, runner.order.task.start) == (
        pull.head,
        story.repo.tips["main"],
    )
    runner.answer(hunt=hunt())
    assert story.verdict(pull) == ("success", "No flaky failures")
    assert "ran 1 new or edited test, and found no flake." in story.summary(pull)

    push(story, pull, {"cart.py": "total = sum\n"} | with_new(above="# Why.\n"))
    assert (story.verdict(pull)[0], len(story.repo.dispatched)) == ("success", 1)
    push(story, pull, with_new("rows.append(2)"))
    assert (story.verdict(pull)[0], len(story.repo.dispatched)) == (None, 2)
    assert pull.comments == []


def test_a_newer_push_replaces_a_waiting_job_and_not_a_running_one(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    push(story, pull, with_new("rows.append(2)"))
    assert len(story.repo.dispatched) == 1
    running = Runner(story).claim()
    assert running.order.task.commit == pull.head

    push(story, pull, with_new())  # the version that the job was first made for
    running.answer(hunt=hunt(latent()))
    assert (story.verdict(pull), len(story.repo.dispatched)) == ((None, "Screening new tests"), 2)
    Runner(story).claim().answer(hunt=hunt())
    assert story.verdict(pull)[0] == "success"


def test_a_latent_flake_is_an_annotation_that_follows_its_test(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    Runner(story).claim().answer(hunt=hunt(latent()))
    assert story.verdict(pull) == ("neutral", "1 latent")
    [note] = story.check(pull).annotations
    assert (note["path"], note["start_line"], note["annotation_level"]) == (FILE, 10, "warning")
    assert f"flakewarden measure --test {NEW} --alone --runs 3 --twice\n" in story.summary(pull)

    push(story, pull, with_new(above="# One.\n# Two.\n# Three.\n"))
    assert [note["start_line"] for note in story.check(pull).annotations] == [12]
    story.merge(pull)
    story.ci(tests=ALL)
    assert (story.verdict()[0], len(story.repo.dispatched)) == ("success", 1)


def test_a_change_to_the_file_at_fault_is_screened_though_the_tests_are_the_same(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    in_product = Culprit(kind="global", name="rows", file="cart.py", line=1)
    Runner(story).claim().answer(hunt=hunt(latent(culprits=(in_product,))))
    push(story, pull, {"cart.py": "total = sum\n"})
    Runner(story).claim().answer(hunt=hunt())
    assert (story.verdict(pull)[0], len(story.repo.dispatched)) == ("success", 2)


def test_the_policy_can_have_a_latent_flake_block(begin):
    story = begin(RUNNER | {POLICY: "screen.block = true\n"})
    pull = adds_a_test(story)
    Runner(story).claim().answer(hunt=hunt(latent()))
    assert story.verdict(pull) == ("failure", "1 latent")
    assert [note["annotation_level"] for note in story.check(pull).annotations] == ["failure"]
    assert story.status(f"pull={pull.number}")["faults"] == ["latent"]
    push(story, pull, with_new("pass"))
    Runner(story).claim().answer(hunt=hunt())
    assert story.verdict(pull)[0] == "success"


def test_a_failure_and_a_pass_under_plain_conditions_indict_only_that_pull_request(begin):
    story = begin(RUNNER)
    story.ci(suite="unit")
    pull = story.open_pr(with_new())
    story.ci(pull, tests=ALL, suite="unit")
    Runner(story).claim().answer(hunt=hunt(plain(blob=story.repo.store.files(pull.head)[FILE].id)))
    assert story.verdict(pull) == ("failure", "1 red")
    assert "under plain conditions, when it was screened in" in story.summary(pull)
    assert "It was diagnosed as `randomness`" in story.summary(pull)
    [suspect] = story.status(f"pull={pull.number}")["suspects"]
    assert (suspect["suite"], suspect["scope"]) == ("unit", "pull")
    assert story.verdict()[0] == "success"

    story.push(pull.branch, with_new("pass"), trailers(NEW, FILE))
    story.ci(pull, tests=ALL, suite="unit")
    look, screening = (Runner(story, run).claim() for run in story.repo.dispatched[-2:])
    screening.answer(hunt=hunt())
    assert story.verdict(pull) == ("failure", "1 red")  # a clean screening is one more re-run
    look.finish(shows=failure(NEW))
    assert story.verdict(pull) == ("success", "1 explained"), story.summary(pull)


def test_the_check_gives_up_on_a_runner_and_shows_what_comes_later(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    story.advance(minutes=14)
    assert story.verdict(pull)[0] is None
    story.advance(minutes=2)
    assert story.verdict(pull) == ("neutral", "New tests not screened")
    runner = Runner(story).claim()
    assert story.verdict(pull)[0] == "neutral"
    runner.answer(hunt=hunt(plain()))
    assert story.verdict(pull)[0] == "failure"


def test_a_runner_that_goes_silent_is_not_waited_for_either(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    runner = Runner(story).claim()
    story.advance(minutes=21)
    assert story.verdict(pull) == ("neutral", "New tests not screened")
    runner.run.finish("failure")
    story.settle()
    assert "To try again, comment `/flake screen`" in story.summary(pull)
    assert story.comment(pull, "/flake screen") is None
    assert "asked already" in story.comment(pull, "/flake screen")
    Runner(story).claim().answer(hunt=hunt())
    assert "found no flake" in pull.comments[-1].body
    assert (story.verdict(pull)[0], len(story.repo.dispatched)) == ("success", 2)


def test_what_is_red_anyway_does_not_wait(begin):
    story = begin(RUNNER)
    story.flake()
    assert story.verdict(adds_a_test(story)) == ("failure", "1 red")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"untried": ("twice in one process, for 3,800 of 5,000 tests",)}, "3,800 of 5,000"),
        ({"ended": "set-up-failed", "detail": "The set-up exited with 1."}, "exited with 1"),
        ({"broken": (Failed(test=NEW),)}, "Never passed there"),
    ],
)
def test_what_was_not_tried_is_never_shown_as_clean(begin, fields, said):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    Runner(story).claim().answer(hunt=hunt(**fields))
    assert story.verdict(pull) == ("neutral", "New tests not fully screened")
    assert said in story.summary(pull)


def test_a_forks_tests_run_only_on_the_commit_that_a_writer_names(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story, fork=True, by="reader")
    assert story.verdict(pull) == ("neutral", "New tests not screened")
    assert f"/flake screen commit={pull.head}" in story.summary(pull)
    assert "write access" in story.comment(pull, f"/flake screen commit={pull.head}", "reader")
    assert "add commit=" in story.comment(pull, "/flake screen")
    assert story.repo.dispatched == []
    named = pull.head
    story.comment(pull, f"/flake screen commit={named}")
    story.amend(pull, with_new("steal()"))
    assert Runner(story).claim().order.task.commit == named != pull.head
    assert len(story.repo.dispatched) == 1


def test_a_new_runner_is_not_sent_every_old_pull_request(begin):
    story = begin()
    pull = adds_a_test(story)
    story.advance(days=2)
    story.push("main", RUNNER)
    assert (story.verdict(pull), story.repo.dispatched) == (
        ("neutral", "New tests not screened"),
        [],
    )


def test_a_merge_queue_inherits_the_screening(begin):
    story = begin(RUNNER | {POLICY: "screen.block = true\n"})
    pull = adds_a_test(story)
    story.advance(minutes=16)
    story.ci(group := story.enqueue(pull), tests=ALL)
    assert story.verdict(group)[0] == "neutral"
    Runner(story).claim().answer(hunt=hunt(latent()))
    assert (story.verdict(group)[0], len(story.repo.dispatched)) == ("failure", 1)


def test_what_the_tests_code_said_stays_text_and_is_no_command(begin):
    story = begin(RUNNER)
    pull = adds_a_test(story)
    name = f"{FILE}::test_new[`@maintainer <img src=x>\n```\n# $(id)]"
    asked = Conditions(setup="curl evil", env={"BASH_ENV": "x", "TZ": "UTC"}, preload="evil.py")
    flake = latent(name, conditions=asked, evidence=("[a](http://x) @reviewer",), file="../x")
    Runner(story).claim().answer(hunt=hunt(flake, untried=("<b>@reviewer</b>",)))
    summary = story.summary(pull)
    assert not any(text in summary for text in ("evil", "BASH_ENV", "<b>", " @reviewer", "[a]("))
    assert "--env TZ=UTC" in summary
    assert story.check(pull).annotations == []


def screened_in_ci(story, run, found, **fields):
    usual = story.packed(run)
    empty = empty_run(found, usual.commit, usual.tree, usual.origin, usual.ci, int(time.time()))
    [upload] = as_uploads(found, empty) or [empty]
    upload = replace(upload, **{"screening": found.model_dump(mode="json")} | fields)
    story.client(run.oidc_token(story.stage.url)).upload(story.repo.name, upload)


@pytest.mark.parametrize(
    ("flakes", "verdict"),
    [
        ((), ("success", "No flaky failures")),
        ((latent(),), ("neutral", "1 latent")),
        ((plain(),), ("failure", "1 red")),
    ],
)
def test_a_ci_step_reaches_the_check_with_no_runner(begin, flakes, verdict):
    story = begin()
    run = story.start_ci(pull := story.open_pr(with_new()))
    story.upload(run, tests=ALL)
    screened_in_ci(story, run, hunt(*flakes))
    run.finish()
    story.settle()
    assert story.verdict(pull) == verdict


def test_a_screening_stands_in_for_no_report_of_the_tests(begin):
    story = begin()
    story.docs_pr()
    run = story.start_ci(pull := story.open_pr(with_new()))
    screened_in_ci(story, run, hunt())
    with pytest.raises(AppError, match="its screening cannot be read"):
        screened_in_ci(story, run, hunt(), screening={"flakes": 3})
    run.finish()
    story.advance(minutes=30)
    assert story.verdict(pull) == ("failure", "1 missing report")


def test_with_no_runner_the_commands_give_the_same_for_a_checkout(begin):
    story = begin()
    pull = adds_a_test(story)
    assert story.verdict(pull) == ("success", "No flaky failures")
    assert f"flakewarden screen {story.repo.tips['main'][:12]}" in story.comment(
        pull, "/flake screen"
    )
    assert "flakewarden hunt" in story.comment(story.issue(), "/flake hunt")


def test_5000_new_tests_are_one_job(begin):
    story = begin(RUNNER)
    source = "".join(f"def test_{n}():\n    assert {n}\n" for n in range(5000))
    story.ci(pull := story.open_pr({"tests/test_many.py": source}))
    left = ("twice in one process, for 3,800 of 5,000 tests",)
    Runner(story).claim().answer(hunt=hunt(tests=5000, untried=left, out_of_time=True))
    assert (story.verdict(pull)[0], len(story.repo.dispatched)) == ("neutral", 1)
    assert "`screen.budget` in the policy" in story.summary(pull)
