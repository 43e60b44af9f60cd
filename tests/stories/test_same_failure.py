"""When two failures are one, and when a failure is plain breakage."""

from dataclasses import replace

from flakewarden.checks.jobs.reproduce import Look
from tests.stories.driver import FILE, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.real import Real
from tests.stories.runner import Runner, accepted_fix, propose_fix

RED, OWNED = ("failure", "1 red"), ("neutral", "1 owned")
BROKEN, MENDED = {"rates.py": "rate = 2\n"}, {"rates.py": "rate = 1\n"}
LEASE = lease_file(lease_row(locations=["AssertionError in test_total"]))
NONE = failure(said="assert None == 42")
PENDING, RUNNING = (failure(said=f"assert '{seen}' == 'done'") for seen in ("pending", "running"))


def test_a_breakage_months_after_a_fix_ends_with_its_revert(begin):
    story, doubled = begin(RUNNER | MENDED), failure(said="assert 84 == 42")
    story.flake()
    story.land(accepted_fix(story))
    story.push("main", BROKEN)
    broken = story.ci("main", doubled)
    assert story.verdict() == RED
    assert "mend or revert that change" in story.summary()
    story.push("main", {"README.md": "A shop, still.\n"})
    story.ci("main", doubled)

    revert = story.open_pr(MENDED)
    story.ci(revert)
    story.land(revert)
    assert story.verdict()[0] == "success"
    story.ci(broken, doubled)
    assert story.verdict()[0] == "success"

    story.push("main", {"feature.py": "a = 1\n"})
    story.flake("main", failure(said="assert None == 42"))
    assert "has recurred with that fix in place" in story.summary()


def test_one_race_with_two_observed_values_takes_one_fix_even_an_older_releases(begin):
    story = begin(RUNNER)
    story.flake("main", PENDING, RUNNING)
    pull = propose_fix(story)
    Runner(story).claim().finish(shows=PENDING)
    assert story.verdict(pull) == ("success", "1 explained")

    jobs = story.stage.service.ledger.of(story.repo.id).jobs
    [look] = jobs.ended(Look)
    places = tuple(replace(place, assertions=()) for place in look.result.locations)
    jobs.put(replace(look, result=replace(look.result, masking=2, locations=places)))
    assert story.status(f"pull={pull.number}")["suspects"][0]["state"] == "explained"


def test_another_look_and_a_decision_settle_what_the_parent_did_not_show(begin):
    story = begin(RUNNER)
    others = [failure(said=f"assert 'pending' == '{wanted}'") for wanted in ("failed", "queued")]
    story.flake("main", PENDING, *others)
    pull = propose_fix(story)
    Runner(story).claim().finish(shows=PENDING)
    assert "does not explain 2 failures" in story.summary(pull)
    assert f"/flake reproduce {TEST} <conditions>" in story.summary(pull)
    story.comment(pull, f"/flake reproduce {TEST} load=2")
    Runner(story).claim().finish(shows=others[0])
    assert "does not explain 1 failure" in story.summary(pull)
    assert f"/flake close {TEST} <reason>" in story.summary(pull)
    story.land(story.ask(pull, f"/flake close {TEST} the queue was down"))
    assert story.verdict(pull) == ("success", "1 explained")


def test_a_lease_does_not_forgive_a_real_job_that_broke_its_test(begin, tmp_path):
    files = {
        "cart.py": "import os\n\n\ndef total():\n    return int(os.environ.get('TOTAL', 42))\n",
        FILE: "from cart import total\n\n\ndef test_total():\n    assert total() == 42\n",
    }
    story = begin(files | LEASE)
    real = Real(story, tmp_path, ("sh", "-c", "python -m pytest -q && touch $OUTSIDE/went-on"))
    assert real.ci(TOTAL="41").returncode == 0
    story.ci(real.run, tests=[TEST], variant=variant_of(story))
    (tmp_path / "went-on").unlink()

    pull = story.open_pr({"cart.py": "def total():\n    return None\n"})
    done = real.ci(pull)
    assert (done.returncode, (tmp_path / "went-on").exists()) == (1, False)
    assert "covers a flake, not a breakage" in done.stderr
    assert story.verdict(pull) == RED
    assert "If a change broke the test, mend or revert that change" in story.summary(pull)
    assert "/flake" not in story.summary(pull)
    assert story.verdict() == OWNED


def variant_of(story):
    [run] = story.stage.service.ledger.of(story.repo.id).runs.where()
    return run.variant


def test_a_leased_test_that_is_broken_on_main_blocks_no_bystander(begin):
    story = begin(LEASE | MENDED)
    story.flake()
    story.push("main", BROKEN)
    story.ci("main", NONE)
    assert (story.verdict(), story.receipt.owned) == (RED, ())
    story.push("main", {"README.md": "A shop, still.\n"})  # its CI has yet to run
    story.ci(early := story.open_pr({"b.py": "b = 1\n"}), NONE)
    assert story.receipt.owned
    assert story.verdict(early) == OWNED

    story.ci("main", NONE)
    bystander = story.open_pr({"a.py": "a = 1\n"})
    story.ci(bystander, NONE)
    revert = story.open_pr(MENDED)
    story.ci(revert)
    story.land(revert)
    assert story.verdict() == OWNED
    assert story.status(f"pull={bystander.number}")["suspects"][0]["state"] == "owned"
