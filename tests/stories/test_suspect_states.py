"""Each suspect's state is on record, with its changes."""

from datetime import date

from flakewarden.checks.runs.history import Identity
from flakewarden.checks.suspects.states import Standing
from tests.stories.driver import FILE, FILES, OTHER, RUNNER, TEST, lease_file
from tests.stories.runner import accepted_fix

TOTAL, EMPTY = Identity("tests", TEST), Identity("tests", OTHER)


def suspects(story):
    return story.stage.service.ledger.of(story.repo.id).suspects


def steps(story, lane="branch main"):
    changes = [one for one in suspects(story).changes().values() if one.lane == lane]
    return [tuple(side and side.state for side in (one.before, one.after)) for one in changes]


def test_from_red_through_a_lease_that_ends_to_a_fix(begin):
    story = begin(RUNNER)
    story.flake()
    story.ci()
    story.push("main", lease_file())
    owned = Standing("owned", "@author", date(2027, 1, 14))
    assert suspects(story).standings("branch main") == {TOTAL: owned}
    story.advance(days=11)
    *_, (number, ended) = suspects(story).changes().items()
    assert (ended.at.date(), ended.reasons) == (date(2027, 1, 15), ("lease-invalid",))
    story.merge(accepted_fix(story))
    story.ci()
    assert steps(story) == [(None, "red"), ("red", "owned"), ("owned", "red"), ("red", "explained")]
    assert [one.after for one in suspects(story).changes(number).values()] == [
        Standing("explained")
    ]


def test_a_pull_request_has_its_own_suspects_until_it_merges(story):
    story.flake("main", OTHER)
    pull = story.open_pr({"cart.py": "x = 1\n"})
    story.flake(pull)
    lane = f"pull {pull.number}"
    assert suspects(story).standings(lane) == {TOTAL: Standing("red")}
    assert suspects(story).standings("branch main").keys() == {EMPTY}
    story.merge(pull)
    assert steps(story, lane) == [(None, "red"), ("red", None)]
    assert suspects(story).standings("branch main").keys() == {EMPTY, TOTAL}


def test_a_moved_suspect_is_no_new_one(story):
    story.flake()
    renamed = Identity("tests", f"{FILE}::test_sum")
    story.tests = [renamed.test, OTHER]
    source = FILES[FILE].replace("test_total", "test_sum")
    story.push("main", {FILE: source}, f"Rename\n\nFlake-move: {TEST} => {renamed.test}")
    story.ci()
    assert suspects(story).standings("branch main") == {
        renamed: Standing("red", earlier=(Identity("tests", TEST),))
    }
    assert steps(story) == [(None, "red"), ("red", "red")]
    assert [one.moved_from for one in suspects(story).changes().values()] == [None, TOTAL]
