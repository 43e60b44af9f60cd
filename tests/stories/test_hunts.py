"""The default branch is hunted on a command or a schedule, and one issue lists what was found."""

from tests.stories.driver import OTHER, POLICY, RUNNER, TEST
from tests.stories.runner import Runner
from tests.stories.test_screening import hunt, latent, plain

WEEKLY = RUNNER | {POLICY: "hunt.days = 7\n"}


def answers(story, *flakes, **fields):
    Runner(story).claim().answer(hunt=hunt(*flakes, **fields))
    return story.expiry_issues


def test_a_command_gets_one_reply_and_the_findings_block_nothing(begin):
    story = begin(RUNNER)
    story.ci()
    assert story.comment(asked := story.issue(), "/flake hunt") is None
    assert "asked already" in story.comment(story.issue(), "/flake hunt")
    [issue] = answers(story, latent(TEST), latent(OTHER), plain(), tests=3)
    assert issue.title == "Latent flakes: 3 tests"
    assert f"`/flake fix {TEST}`" in issue.body
    assert f"With the same cause: `{OTHER}`" in issue.body
    assert f"They are listed in #{issue.number}." in asked.comments[-1].body
    assert (len(asked.comments), len(story.repo.dispatched)) == (2, 1)
    assert story.verdict() == ("success", "No flaky failures")


def test_a_schedule_keeps_one_issue_and_edits_it_in_place(begin):
    story = begin(WEEKLY)
    assert answers(story) == []
    story.advance(days=6)
    assert len(story.repo.dispatched) == 1
    story.advance(days=1)
    [issue] = answers(story, latent(TEST), untried=("in another order (9 runs)",))
    assert "9 runs" in issue.body

    story.advance(days=7)
    assert answers(story, tests=0, ended="set-up-failed", detail="No pip.") == [issue]
    assert TEST in issue.body
    assert "could not run" in issue.body
    story.advance(days=7)
    answers(story, untried=("alone",))
    assert (issue.state, TEST in issue.body, "no flake so far" in issue.body) == (
        "open",
        False,
        True,
    )
    story.advance(days=7)
    answers(story)
    assert issue.state == "closed"
    story.advance(days=7)
    assert answers(story, latent(TEST)) == [issue]
    assert (issue.state, issue.comments) == ("open", [])


def test_an_issue_that_a_person_closed_opens_again_only_for_a_new_flake(begin):
    story = begin(WEEKLY)
    [issue] = answers(story, latent(TEST))
    story.repo.close_issue(issue)
    story.advance(days=7)
    answers(story, latent(TEST))
    assert issue.state == "closed"
    story.advance(days=7)
    answers(story, latent(TEST), latent(OTHER))
    assert issue.state == "open"


def test_a_scheduled_hunt_that_cannot_run_is_not_silent(begin):
    story = begin(WEEKLY)
    [issue] = answers(story, tests=0, ended="bad-request", detail="the suite ran no test")
    assert "the suite ran no test" in issue.body


def test_the_issue_holds_any_number_of_flakes(begin):
    story = begin(WEEKLY)
    flakes = [latent(f"{TEST}_{n}_{'x' * 400}", culprits=()) for n in range(200)]
    [issue] = answers(story, *flakes)
    assert "The rest does not fit here" in issue.body
    story.advance(days=7)
    assert answers(story, latent(TEST)) == [issue]
