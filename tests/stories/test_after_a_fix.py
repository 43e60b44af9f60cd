"""A fix has been accepted, and the team goes on: to another fix, a revert or a deletion."""

import re

from flakewarden.bot.agents.known import known_flake
from tests.stories.driver import FILE, FILES, OTHER, RUNNER, TEST, failure
from tests.stories.runner import accepted_fix


def printed(text, name):
    found = re.search(rf"^/flake (?:{name}) .*", text, re.MULTILINE)
    return re.sub("<.*?>", "some words", found[0])


def test_a_bystander_is_told_of_the_newer_fix(begin):
    story = begin(RUNNER)
    story.flake()
    bystander = story.docs_pr()
    accepted_fix(story)
    newer = accepted_fix(story, {"cart.py": "def total(prices):\n    return sum(list(prices))\n"})
    assert f"of pull request {newer.number} was reproduced" in story.summary(bystander)


def test_a_revert_can_renew_a_lease_that_is_spent_on_main(begin):
    story = begin(RUNNER)
    story.flake()
    story.land(story.ask(story.issue(), "/flake lease test_total the order of a set"))
    story.merge(accepted_fix(story))
    assert story.status()["suspects"][0]["lease"]["spent"]
    assert known_flake(story.status(), None)["tests"] == []  # so it names no owner
    story.advance(days=16)
    revert = story.open_pr({"cart.py": FILES["cart.py"]})
    story.ci(revert)
    story.land(story.ask(revert, printed(story.summary(revert), "lease|renew")))
    assert story.verdict(revert) == ("neutral", "1 owned")


def test_a_broken_test_goes_with_one_decision(begin):
    story, broken = begin(RUNNER), failure(TEST, "assert 84 == 42")
    story.flake()
    story.merge(accepted_fix(story))
    story.push("main", {"tax.py": "RATE = 2\n"})
    story.ci("main", broken)
    deletion = story.open_pr({FILE: "def test_empty():\n    pass\n"})
    story.ci(deletion, tests=[OTHER])
    story.comment(deletion, printed(story.summary(deletion), "close"))
    decision = story.repo.pulls[-1]
    story.approve(decision)
    story.merge(decision)
    story.ci("main", broken)
    assert story.check(deletion).conclusion == "success"
    story.merge(deletion)
    story.ci(tests=[OTHER])
    assert story.check().conclusion == "success"
