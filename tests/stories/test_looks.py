"""Jobs for the runner: every look counts, and only the dispatched run is believed."""

import pytest

from flakewarden.bot.runner.client import AppError
from tests.stories.driver import OTHER, POLICY, RUNNER, TEST
from tests.stories.runner import FIX, Runner, propose_fix, trailers

RED, EXPLAINED = ("failure", "1 red"), ("success", "1 explained")
WORKFLOW = next(iter(RUNNER))


@pytest.fixture
def red(begin):
    story = begin(RUNNER)
    story.flake()
    return story


def committed(*reports):
    return {f"ci/flake_attempts/{path}": text for r in reports for path, text in r.files.items()}


def test_each_look_raises_the_bar(red):
    pull = propose_fix(red)
    Runner(red).claim().finish(failed=6)
    assert f"/flake reproduce {TEST} runs=" in red.summary(pull)
    assert "Look 2 is" in red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().finish(failed=7)["verdict"] == "refused"  # enough at look 1
    red.comment(pull, "/flake reproduce test_total runs=80 env=TZ=UTC")
    runner = Runner(red).claim()
    assert (runner.order.look, runner.order.conditions.env) == (3, {"TZ": "UTC"})
    answer = runner.finish(failed=20)
    assert red.verdict(pull) == EXPLAINED
    assert "Parent: 20 of 80 failed. Fix: 0 of 80 failed." in red.summary(pull)
    assert f"Attempt [`{answer['attempt'][:16]}`" in red.summary(pull)


def test_a_job_that_nobody_picks_up_ends_and_costs_no_look(red):
    pull = propose_fix(red)
    red.advance(hours=7)
    assert "No runner claimed" in red.summary(pull)
    with pytest.raises(AppError, match=r"409: job .* is unclaimed"):
        Runner(red).claim()
    red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().order.look == 1


@pytest.mark.parametrize("heard", [True, False])
def test_a_runner_that_dies_costs_its_look(red, heard):
    pull = propose_fix(red)
    runner = Runner(red).claim()
    assert "Look 1 is [running]" in red.summary(pull)
    runner.run.finish("failure")
    if not heard:
        red.hub.pending.clear()
    red.advance(days=1)
    assert "ended without a report. The look counts" in red.summary(pull)
    red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().order.look == 2


def test_a_look_is_given_back_only_if_the_fix_never_ran(red):
    pull = propose_fix(red)
    Runner(red).claim().finish(failed=0, fix=None, ended="set-up-failed")
    assert "the look is given back" in red.summary(pull)
    red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().order.look == 1


def test_a_workflow_that_github_will_not_start_says_why(begin):
    story = begin({WORKFLOW: "on: push\n"})
    story.flake()
    assert "does not have 'workflow_dispatch' trigger" in story.summary(propose_fix(story))


def test_a_dispatch_whose_answer_was_lost_is_not_doubled(red):
    red.hub.fail(None, method="POST", path="/dispatches$", after=True)
    red.repo.commit("fix", FIX, trailers())
    pull = red.repo.open_pull("fix")
    red.stage.settle(strict=False)
    red.stage.service.engine.sweep(patient=False)
    red.ci(pull)
    red.advance(minutes=30)
    assert len(red.repo.dispatched) == 1
    Runner(red).claim().finish()
    assert red.verdict(pull) == EXPLAINED


def test_with_no_runner_the_check_prints_the_local_command(story):
    story.flake()
    pull = propose_fix(story)
    assert f"flakewarden reproduce --test {TEST} --fix {pull.head[:12]}" in story.summary(pull)


def test_a_hopeless_look_is_not_spent(begin):
    story = begin(RUNNER | {POLICY: "[reproduce]\nmin_runs = 5\n"})
    story.flake()
    pull = propose_fix(story)  # one failure in three runs promises too few in five
    assert story.repo.dispatched == []
    assert "No look was spent: at this test's rate" in story.summary(pull)
    story.comment(pull, story.summary(pull).split("```text\n")[1].split("\n")[0])
    assert Runner(story).claim().order.conditions.runs > 20


def test_a_forks_code_runs_only_when_a_writer_names_its_commit(red):
    pull = red.open_pr(FIX, trailers(), by="stranger", fork=True)
    assert f"commit={pull.head}" in red.summary(pull)
    assert "only when you name it" in red.comment(pull, "/flake reproduce")
    read = pull.head
    red.push(pull.branch, {"cart.py": "total = sum\n"}, trailers(), by="stranger")
    assert "the head is" in red.comment(pull, f"/flake reproduce commit={read}")
    assert red.repo.dispatched == []
    red.comment(pull, f"/flake reproduce commit={pull.head[:12]}")
    assert Runner(red).claim().order.fix == pull.head


def test_a_comment_only_picks_commands_and_shims_from_the_bases_policy(begin):
    story = begin(RUNNER | {POLICY: '[reproduce.alongside]\nbuild = "make all"\n'})
    story.flake()
    pull = propose_fix(story, FIX | {"shim.py": "a = 1\n"})
    assert "lists no shim 'shim.py'" in story.comment(pull, "/flake reproduce preload=shim.py")
    assert "has no 'curl'" in story.comment(pull, "/flake reproduce alongside=curl")
    story.comment(pull, "/flake reproduce alongside=build")
    assert Runner(story).claim().order.conditions.alongside == "make all"


def test_a_spoilt_report_explains_nothing_and_harms_no_other_attempt(begin):
    story = begin(RUNNER)
    story.flake("main", TEST, OTHER)
    message = f"{trailers()}\n\n{trailers(OTHER).replace('randomness', 'clock')}"
    pull = propose_fix(story, message=message)
    honest, spoilt = (Runner(story, run).claim() for run in story.repo.dispatched)
    honest.finish()

    with pytest.raises(AppError, match=r"400: the report does not verify: .*for another job"):
        spoilt.call("report", honest.report)

    assert story.verdict(pull) == ("failure", "1 red, 1 explained")
    assert "It explains nothing, and the look counts" in story.summary(pull)
    with pytest.raises(AppError, match="409"):
        spoilt.finish()


def test_only_the_dispatched_run_may_claim_and_report(red):
    pull = propose_fix(red)
    runner = Runner(red)
    by_hand = red.repo.dispatch("flakewarden.yml", "main", {"job": runner.job})
    for other in (by_hand, red.repo.runs[0]):
        with pytest.raises(AppError, match="403"):
            runner.call("claim", {}, as_run=other)
    with pytest.raises(AppError, match="403: a job is claimed with the Actions OIDC token"):
        red.client(red.token()).call(
            "POST", f"/api/v1/repos/{red.repo.name}/jobs/{runner.job}/claim"
        )
    runner.claim()
    with pytest.raises(AppError, match=r"403: .* only from the run that claimed it"):
        runner.call("report", runner.attempt(), as_run=by_hand)
    by_hand.finish("failure")
    red.settle()
    assert red.verdict(pull) == RED

    answer = runner.finish()

    assert red.verdict(pull) == EXPLAINED
    assert runner.call("report", runner.report) == answer
    runner.run.rerun()
    with pytest.raises(AppError, match="409"):
        runner.claim()


def test_a_refusal_cannot_be_replaced_by_a_luckier_report(red):
    pull = propose_fix(red)
    runner = Runner(red).claim()
    runner.call("report", runner.attempt(failed=2))
    with pytest.raises(AppError, match=r"409: job .* has had its report"):
        runner.finish()
    assert red.verdict(pull) == RED


@pytest.mark.parametrize(("trust", "verdict"), [("false", RED), ("true", EXPLAINED)])
def test_a_committed_attempt_counts_as_a_look_and_explains_only_if_trusted(begin, trust, verdict):
    story = begin(RUNNER | {POLICY: f"trust_committed_attempts = {trust}\n"})
    story.flake()
    pull = propose_fix(story)
    runner = Runner(story).claim()
    story.push(pull.branch, committed(runner.attempt(job=None)))
    runner.finish(failed=0)
    story.ci(pull)
    assert story.verdict(pull) == verdict
    if trust == "false":
        assert "Look 3" in story.comment(pull, "/flake reproduce")


def test_after_twenty_looks_it_takes_a_decision(red):
    pull = propose_fix(red)
    runner = Runner(red).claim()
    red.repo.commit(
        pull.branch, committed(*(runner.attempt(failed=1, job=None) for _ in range(19)))
    )
    runner.finish(failed=1)
    red.ci(pull)
    assert "This test has had its 20 looks" in red.comment(pull, "/flake reproduce")
    red.land(red.ask(pull, "/flake close test_total a new lead reset_looks"))
    red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().order.look == 1


def test_a_look_that_ends_after_the_merge_still_counts(red):
    pull = propose_fix(red)
    red.merge(pull)
    red.push("main", {"cart.py": FIX["cart.py"] + "\n\nTAX = 2\n"})
    red.ci()
    Runner(red).claim().finish()
    assert red.check().conclusion == "success"
