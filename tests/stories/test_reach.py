"""How far a pull request's failures reach, and that every posted check keeps up."""

import re

from flakewarden.checks.runs.upload import CiJob
from flakewarden.handlers.on import checks_due
from tests.stories.driver import FILE, FILES, OTHER, RUNNER, TEST, failure
from tests.stories.runner import FIX, Runner, accepted_fix
from tests.stories.visiting import Visitor

RED, GREEN = ("failure", "1 red"), ("success", "No flaky failures")
UNCONFIRMED, LISTED = ("success", "1 unconfirmed"), ("success", "1 flaky in pull requests")


def verdicts(story, *targets):
    """Those of the posted checks, once each is seen to be the API's too."""
    found = [story.verdict(target) for target in targets]
    asked = [story.status("" if one == "main" else f"pull={one.number}") for one in targets]
    assert found == [(one["conclusion"], one["title"]) for one in asked]
    return found


def printed(text, start):
    return re.search(rf"/flake {start}[^`\n]*", text)[0].replace(
        "<reason>", "the database was down"
    )


def docs(story, **options):
    return story.open_pr({f"docs/{len(story.repo.numbered)}.md": "Words.\n"}, **options)


def push_again(story, pull):
    """Its test fails, and passes after another edit to the docs."""
    story.ci(pull, TEST)
    story.push(pull.branch, {f"docs/more-{pull.number}.md": "More words.\n"})
    story.ci(pull)


def test_a_bystander_follows_a_fix_on_main_and_its_revert(begin):
    story = begin(RUNNER)
    story.ci()
    story.flake(bystander := docs(story))
    Runner(story).claim().measured(0, 0)
    assert verdicts(story, "main", bystander) == [LISTED, RED]
    assert "it failed 0 of 10 runs alone" in story.summary()

    story.merge(accepted_fix(story))
    assert verdicts(story, bystander) == [GREEN]
    story.ci()
    assert verdicts(story, "main") == [GREEN]

    story.push("main", {path: FILES[path] for path in FIX}, "Revert")
    assert verdicts(story, bystander) == [RED]


def test_a_decision_in_review_is_judged_again_when_main_flakes_again(story):
    story.flake()
    decision = story.ask(story.issue(), "/flake close test_total the disk was full")
    story.approve(decision)
    assert verdicts(story, decision) == [("success", "1 explained")]
    story.flake()
    assert verdicts(story, decision) == [("neutral", "1 red")]


def test_a_pull_request_with_no_stake_is_not_judged_again(story, monkeypatch):
    story.ci()
    plain, flaky = story.docs_pr(), docs(story)
    judged, gather = [], checks_due.gather

    def noting(warden, subject, state):
        judged.append(subject.pull)
        return gather(warden, subject, state)

    monkeypatch.setattr(checks_due, "gather", noting)
    story.flake(flaky)
    story.push("main", {"other.py": "a = 1\n"})
    story.ci()
    assert flaky.number in judged
    judged_so_far = len(judged)
    story.ci()
    assert plain.number not in judged
    assert set(judged[judged_so_far:]) == {None}


def test_docs_only_pull_requests_whose_authors_push_again(story):
    story.ci()
    bystander, first, second = story.docs_pr(), docs(story), docs(story)
    push_again(story, first)
    assert verdicts(story, "main", first) == [GREEN, UNCONFIRMED]
    push_again(story, second)
    assert verdicts(story, "main", bystander, first, second) == [RED] * 4


def test_an_unconfirmed_failure_is_measured_on_its_commit_and_then_on_the_base(begin):
    story = begin(RUNNER)
    story.ci()
    bystander, pull = story.docs_pr(), docs(story)
    push_again(story, pull)
    Runner(story).claim().measured(1, 0)
    assert verdicts(story, "main", bystander, pull) == [LISTED, GREEN, RED]
    story.repo.close_pull(pull)
    runner = Runner(story).claim()
    assert runner.order.task.commit == story.repo.sha("main")
    runner.measured(0, 2)
    assert verdicts(story, "main", bystander) == [RED, RED]
    assert len(story.repo.dispatched) == 2


def test_a_listed_flake_is_shown_everywhere_and_leaves_by_the_printed_command(story):
    story.ci()
    story.flake(pull := docs(story))
    story.repo.close_pull(pull)
    story.advance(days=2)
    assert verdicts(story, "main") == [LISTED]
    assert f"[pull request {pull.number}]" in story.status("test=test_total")["summary"]
    assert [one["test"] for one in story.status()["elsewhere"]] == [TEST]
    api, client = f"/api/v1/repos/{story.repo.name}", story.client("")
    [row] = client.call("GET", f"{api}/suspects")["elsewhere"]
    assert (row["pulls_hit"], row["message"]) == ([pull.number], "AssertionError: assert 41 == 42")
    assert client.call("GET", f"{api}/test?name=test_total")["state"] == "elsewhere"
    for page in ("", "/test?name=test_total"):
        assert (
            "Flaky in pull requests"
            in Visitor(story.stage.url).get(f"/{story.repo.name}{page}").text
        )

    story.land(story.ask(story.issue(), printed(story.summary(), "close")))
    assert verdicts(story, "main") == [GREEN]


def test_only_unrelated_pull_requests_make_a_flake_everyones(story):
    story.ci()
    bottom = docs(story)
    top = docs(story, base=docs(story, base=bottom.branch).branch)
    story.repo.commit("copy", {"docs/copy.md": "Words.\n"}, "Go on", start=bottom.branch)
    copy = story.repo.open_pull("copy")
    for pull in (bottom, top, copy):
        story.ci(pull, failure(retried=True))
    assert verdicts(story, "main") == [LISTED]
    story.ci(docs(story), failure(retried=True))
    assert verdicts(story, "main") == [RED]


def test_an_entry_of_the_queue_may_owe_its_flake_to_the_one_ahead(story):
    story.ci()
    for group in [story.enqueue(docs(story)) for _ in range(2)]:
        story.ci(group, failure(retried=True))
    assert verdicts(story, "main") == [LISTED]


def test_a_draft_leaves_with_its_file_and_stays_gone_after_the_merge(story):
    story.ci()
    draft = "tests/test_draft.py"
    pull = story.open_pr({"feature.py": "a = 1\n", draft: "def test_draft():\n    assert a\n"})
    test = f"{draft}::test_draft"
    story.flake(pull, test, tests=[TEST, OTHER, test])
    assert verdicts(story, "main", pull) == [GREEN, RED]
    story.push(pull.branch, {draft: None})
    story.ci(pull)
    assert verdicts(story, pull) == [GREEN]
    story.merge(pull, "merge")
    story.ci()
    assert verdicts(story, "main", story.docs_pr()) == [GREEN, GREEN]


def test_a_draft_leaves_though_the_app_hears_of_its_deletion_and_the_merge_together(story):
    story.ci()
    pull = story.open_pr({"feature.py": "a = 1\n", FILE: f"{FILES[FILE]}def test_a():\n    a()\n"})
    story.ci(pull, failure(f"{FILE}::test_a", retried=True))
    story.repo.commit(pull.branch, {FILE: FILES[FILE]}, "Drop the draft")
    story.merge(pull)
    story.ci()
    assert verdicts(story, "main") == [GREEN]


def test_a_run_that_is_older_than_a_test_has_not_deleted_it(story):
    story.ci()
    story.ci(pull := story.open_pr({FILE: f"import cart\n{FILES[FILE]}"}))
    story.push("main", {FILE: f"{FILES[FILE]}\n\ndef test_new():\n    pass\n"})
    story.tests.append(new := f"{FILE}::test_new")
    story.ci("main", failure(new, retried=True))
    assert verdicts(story, pull) == [RED]
    assert "coverage_lost" not in story.summary(pull)


def test_an_outage_in_several_jobs_is_one_section_and_one_decision(story):
    story.tests = tests = [f"{FILE}::test_{n}" for n in range(6)]
    down = [failure(test, "the database refused", "ConnectionError") for test in tests]
    bystander = story.docs_pr()
    story.flake("main", *down[:3])
    run = story.start_ci()
    story.upload(run, *down[2:5])
    run.finish("failure")
    unlinked = story.packed(run, down[5], ci=CiJob(run="77"))
    story.client(story.token()).upload(story.repo.name, unlinked)
    story.ci(run)
    assert story.summary(bystander).count("### Red") == 1

    story.land(story.ask(bystander, printed(story.summary(bystander), "close")))
    assert "closes 7 failures" in story.reply
    assert [conclusion for conclusion, _ in verdicts(story, "main", bystander)] == ["success"] * 2
