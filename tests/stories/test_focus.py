"""A check reads fewer failures than the pages do, and comes to the same verdict."""

from flakewarden.checks.verdict import judge
from flakewarden.handlers.facts.gathering import gather
from flakewarden.handlers.queries.status import subject_asked
from flakewarden.handlers.views.check import render_check
from tests.stories.driver import OTHER, POLICY, TEST, failure, lease_file, lease_row


def rows_read(story, pull=None):
    """For the check and for a page, once their Check Runs are seen to be alike."""
    service = story.stage.service
    warden = service.router.warden(service.ledger.repository(story.repo.id))
    subject = subject_asked(warden, pull and pull.number, None)
    brief, whole = gather(warden, *subject), gather(warden, *subject, also=())
    assert render_check(warden, brief, judge(brief)) == render_check(warden, whole, judge(whole))
    return [sum(len(one.rows) for one in case.histories) for case in (brief, whole)]


def break_and_mend(story, *failing):
    pull = story.open_pr({"cart.py": f"total = {len(story.repo.pulls)}\n"})
    story.ci(pull, *(failure(test, kind="TypeError") for test in failing))
    story.push(pull.branch, {"cart.py": "total = sum\n"})
    story.ci(pull)
    return pull


def test_breakage_in_other_pull_requests_is_not_read_and_its_own_is(begin):
    story = begin({POLICY: 'blocking = "affected"\n'})
    saw_it, _ = break_and_mend(story, TEST), break_and_mend(story, TEST)
    story.flake()
    bystander = story.docs_pr()
    assert rows_read(story) == rows_read(story, bystander) == [1, 3]
    assert rows_read(story, saw_it) == [2, 3]
    assert [story.verdict(pull)[0] for pull in (saw_it, bystander)] == ["failure", "neutral"]


def test_a_lease_with_no_locations_has_all_of_its_test_read(story):
    for _ in range(2):
        break_and_mend(story, TEST, OTHER)
    story.push("main", lease_file(lease_row(), lease_row(OTHER, locations=["AssertionError"])))
    assert rows_read(story) == [2 + 1, 4]
