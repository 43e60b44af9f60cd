"""What each team of the fault run does, and what it can see of the App."""

import re

from flakewarden.checks.jobs.reproduce import Look
from tests.stories.driver import OTHER, TEST, failure
from tests.stories.runner import Runner, propose_fix


def fortnight(story, dice):
    """At each `yield` the App catches up. Its value is the days that pass after that."""
    story.flake("main", TEST, failure(OTHER, "no route", "OSError"))
    bystanders = [story.open_pr({f"docs/{n}.md": "Words.\n"}) for n in range(dice.randint(1, 2))]
    for pull in bystanders:
        story.ci(pull)
    yield 0

    story.repo.comment(bystanders[0], "author", "/flake lease test_empty the network drops")
    fix = propose_fix(story)
    yield 0

    [lease] = [pull for pull in story.repo.pulls if pull.author == story.hub.bot]
    story.ci(lease)
    story.approve(lease)
    story.merge(lease)
    story.ci()
    Runner(story).claim().finish(failed=dice.randint(2, 4))  # too few to be accepted
    story.repo.comment(fix, "author", "/flake reproduce")
    yield 0

    Runner(story).claim().finish(failed=dice.randint(20, 30))
    story.merge(fix)
    story.ci("main", failure(OTHER, "no route", "OSError"))
    yield 16

    yield 0  # the lease has lapsed


def seen(story, repo_ledger, inbox):
    """Without ids, times and the numbers of the App's own issues, which differ from run to run."""
    repo, bot = story.repo, story.hub.bot

    def check(head):
        found = repo.check(head)
        notes = found and sorted((note["path"], note["title"]) for note in found.annotations)
        return found and (found.conclusion, found.title, notes)

    def replies(issue):
        return sum(comment.author == bot for comment in issue.comments)

    histories = repo_ledger.failures.histories([TEST, OTHER])
    return {
        "main": check("main"),
        "pulls": sorted(
            (pull.title, pull.state, replies(pull), str(pull.open and check(pull)))
            for pull in repo.pulls
        ),
        "issues": sorted((it.title, it.state, it.assignees, replies(it)) for it in repo.issues),
        "notices": sorted(
            re.sub(r"request \d+", "request", title.removeprefix(f"{repo.name}: "))
            for title in (said["title"] for said in inbox.at())
            if title.startswith((f"{repo.name}: ", "Flaky tests in the week"))
        ),
        "dispatches": len(repo.dispatched),
        "looks": sorted(
            (look.number or 0, look.dispatch.state, bool(look.result and look.result.accepted))
            for look in [*repo_ledger.jobs.open(), *repo_ledger.jobs.ended(Look)]
            if isinstance(look, Look)
        ),
        "failures": {one.identity.test: [row.headline for row in one.rows] for one in histories},
    }
