"""Property checks in the App, with real Hypothesis and real fast-check."""

import re

import pytest

from flakewarden.checks.properties.inputs import counterexample
from flakewarden.checks.properties.replay import Replay, SeedRun
from flakewarden.checks.runs.upload import PropertyRun
from tests.property_samples import CORPUS, HYPOTHESIS, JEST, sealed
from tests.stories.driver import OTHER, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.real import Real
from tests.stories.runner import Runner

GREEN, REFUSED = ("success", "No flaky failures"), ("failure", "1 counterexample")


@pytest.fixture(params=[HYPOTHESIS, JEST], ids=lambda sample: sample.framework)
def sample(request):
    return request.param


@pytest.fixture
def real(begin, tmp_path, sample, request):
    story = begin(RUNNER | sample.files() | {"tests/test_cart.py": ""})
    modules = request.getfixturevalue("node_modules") if sample is JEST else None
    return Real(story, tmp_path, sample.command, modules)


def this_week(story):
    return {name: count for name, count in story.status()["weeks"][0].items() if count}


def test_a_stable_counterexample_refuses_the_merge_until_its_seed_passes(real, sample):
    story = real.story
    pull = story.open_pr(sample.code("broken"))
    assert real.ci(pull, FLAKEWARDEN_SEED="7").returncode == 1
    real.work()
    assert story.verdict(pull) == REFUSED
    summary = story.summary(pull)
    assert summary.startswith(f"### Property: `{sample.test}`\n\n```text\n{sample.shrunk}\n```")
    assert re.search(r"digests `(\w+)` and `\1`\): \*\*a stable counterexample", summary)
    assert "more than one seed" in story.comment(pull, f'/flake lease "{sample.test}" later')

    story.push(pull.branch, sample.code("right") | {"README.md": "Mended.\n"})
    real.ci(pull)
    assert story.verdict(pull) == REFUSED
    real.work()
    assert story.verdict(pull) == GREEN
    assert "**both runs passed**" in story.summary(pull)


def test_a_pass_with_a_warm_cache_fails_cold(real, sample):
    story = real.story
    pull = story.open_pr(sample.code("cold"))
    real.command = ("sh", "-c", 'mkdir .cache && exec "$@"', "warm", *sample.command)
    assert real.ci(pull).returncode == 0
    assert story.verdict(pull) == GREEN
    story.comment(pull, f'/flake replay "{sample.test}" seed=1')
    real.work()
    assert story.verdict(pull) == REFUSED
    assert "Suspect a fixture" in story.summary(pull)
    assert "a stable counterexample" in pull.comments[-1].body


def test_unequal_digests_make_a_suspect(real, sample):
    story = real.story
    pull = story.open_pr(sample.code("unsteady"))
    story.ci(pull, tests=[sample.test])
    story.comment(pull, f'/flake replay "{sample.test}" seed=1')
    real.work()
    assert story.verdict(pull) == ("failure", "1 red")
    assert "**the runs disagree.**" in story.summary(pull)
    assert this_week(story)["patches_refused_on_disagreement"] == 1


def test_a_failure_on_one_seed_earns_a_lease_that_names_its_counterexample(real, sample):
    story = real.story
    story.tests = [sample.test]
    story.push("main", sample.code("rare"))
    real.ci(FLAKEWARDEN_SEED=sample.rare_seed)
    real.work()
    assert story.verdict() == ("failure", "1 red")
    lease = story.ask(story.issue(), f'/flake lease "{sample.test}" only at 500, PAY-7')
    path = story.leases(lease)[0]["reason"].rpartition(", ")[2]
    assert path.endswith(f"/seed-{sample.rare_seed}.json")
    assert "500" in story.repo.read(lease.head, path)
    story.land(lease)
    assert story.verdict() == ("neutral", "1 owned")


def test_a_filter_that_leaves_no_example_fails_the_job_and_the_check(real, sample):
    story = real.story
    pull = story.open_pr(sample.question("none-assumed"))
    assert real.ci(pull).returncode == 1
    story.approve(pull)
    assert story.check(pull).conclusion == "failure"
    assert "executed no example" in story.summary(pull)


def test_the_corpus_changes_alone_sealed_by_a_person_and_with_a_second(begin):
    story = begin(HYPOTHESIS.files())
    edited = CORPUS | {"tests/corpus/large.json": "[1, 2]\n"}

    def proposed(files, **options):
        pull = story.open_pr(files, **options)
        story.ci(pull)
        story.approve(pull)
        return story.check(pull)

    mixed = proposed(sealed(edited) | HYPOTHESIS.code("broken"))
    unsealed = proposed(edited)
    by_bot = proposed(sealed(edited), by="agent[bot]")
    assert [check.conclusion for check in (mixed, unsealed, by_bot)] == ["failure"] * 3
    assert "together with others (`total.py`)" in mixed.summary
    assert "does not match its seal: `tests/corpus/large.json`" in unsealed.summary
    assert "A bot may not change sealed paths" in by_bot.summary

    drift = story.open_pr(sealed(edited))
    story.ci(drift)
    assert "needs a second person" in story.summary(drift)
    story.approve(drift)
    assert story.verdict(drift) == GREEN


def falsify(story, target, first, shrunk, seed="1", **results):
    found = counterexample(first, shrunk)
    run = PropertyRun(
        test=HYPOTHESIS.test,
        framework="hypothesis",
        version="6",
        examples=9,
        seed=seed,
        counterexample=found,
    )
    story.ci(target, failure(HYPOTHESIS.test), properties=(run,), **results)
    return found


def test_no_property_is_added_while_one_is_red(begin):
    story = begin(HYPOTHESIS.files())
    story.ci(tests=[HYPOTHESIS.test])
    pull = story.open_pr({"tests/properties/test_new.py": "def test_new():\n    pass\n"})
    new = "tests/properties/test_new.py::test_new"
    falsify(story, pull, "xs=[1]", "xs=[1]", tests=[HYPOTHESIS.test, new])
    assert f"No property may be added (`{new}`)" in story.summary(pull)
    assert "flakewarden replay --test" in story.summary(pull)


def test_the_count_of_shrinks_and_of_disagreements(begin):
    story = begin(RUNNER | HYPOTHESIS.files())
    pulls = [story.open_pr({f"{n}.py": "a = 1\n"}) for n in range(3)]
    for pull, first in zip(pulls, ("[100, 2000, 30000]", "[100, 2000]", "[1000]"), strict=True):
        found = falsify(story, pull, first, "[100]")
        runner = Runner(story).claim()
        failing = SeedRun(seed="1", failed=True, examples=9, counterexample=found)
        second = SeedRun(seed="1", failed=False, examples=80) if pull is pulls[0] else failing
        commit = runner.order.task.commit
        runs = {"runs": (failing, second), "seed": "1", "commit": commit}
        runner.answer(replay=Replay(test=HYPOTHESIS.test, **runs))
    assert this_week(story) == {
        "monday": "2027-01-04",
        "shrinks_that_halved": 2,
        "patches_refused_on_disagreement": 1,
    }
    story.advance(days=7)
    assert this_week(story) == {"monday": "2027-01-11"}


def test_the_counts_of_expired_leases_and_of_own_renewals(begin):
    story = begin(lease_file(lease_row(TEST), lease_row(OTHER)))
    story.flake("main", TEST, OTHER)
    story.advance(days=14)
    assert this_week(story) == {"monday": "2027-01-18"}  # they have blocked no patch yet
    story.docs_pr()
    story.docs_pr()
    first, second = story.expiry_issues
    story.land(story.ask(first, "/flake renew my patch is blocked"))
    story.ask(second, "/flake renew I have no patch open", by="reviewer")
    assert this_week(story)["own_renewals_tried"] == 1
    story.ask(second, "/flake renew my patch is blocked by this one too")
    assert this_week(story) == {
        "monday": "2027-01-18",
        "expired_leases_that_blocked": 2,
        "own_renewals_tried": 2,
        "own_renewals_landed": 1,
    }
