"""Commands as people type them, and names that must stay text."""

import re

import pytest
from markdown_it import MarkdownIt

from flakewarden.checks.commands import quote
from tests.stories.driver import FILE, OTHER, TEST, failure, lease_file

HOSTILE = f"{FILE}::test_x[@everyone | closes #1 <img src=x>]"


def test_commands_as_people_type_them(story):
    story.flake()
    issue = story.issue()
    for typed in (
        "/FLAKE Lease TEST_TOTAL 7d slow, PAY-7",
        "Owning this.\r\n\r\n  /flake   lease   `test_total`   days=7   slow,  PAY-7\r\n",
        "/flake lease “tests/test_cart.py::test_total” owner=@author days=7d slow, PAY-7",
    ):
        reply = story.comment(issue, typed)
        [pull] = story.repo.pulls
        assert reply.startswith(f"#{pull.number} leases `{TEST}` to `@author`, through 2027-01-11")
        assert story.leases(pull)[0]["reason"] == "slow, PAY-7"


@pytest.mark.parametrize("path", ["/pulls$", "/comments$", "/issues$"])
def test_a_command_that_is_handled_twice_acts_and_replies_once(story, path):
    story.flake()
    issue = story.issue()
    story.hub.fail(None, method="POST", path=path, after=True)
    story.repo.comment(issue, "author", "/flake lease test_total slow")
    story.stage.settle(strict=False)
    story.stage.service.engine.sweep(patient=False)
    story.settle()
    assert (len(issue.comments), len(story.repo.pulls), len(story.expiry_issues)) == (2, 1, 1)


def test_status_tells_of_one_test_whatever_its_state(begin):
    story = begin(lease_file())
    story.flake()
    story.push("main", {"a.py": "a = 1\n"})
    story.ci("main", OTHER)
    issue = story.issue()
    assert "is owned by `@author`" in story.comment(issue, "/flake status total")
    assert "is not a suspect here. It has 1 failure" in story.comment(issue, "/flake status empty")


def test_a_flood_of_commands_gets_one_refusal_and_holds_up_nobody_else(story):
    issue = story.issue()
    for _ in range(25):
        story.repo.comment(issue, "stranger", "/flake help")
    story.settle()
    replies = [one.body for one in issue.comments if one.author == story.hub.bot]
    assert (len(replies), "20 commands a minute" in replies[-1]) == (21, True)
    assert "/flake adopt" in story.comment(issue, "/flake help")
    story.advance(minutes=1)
    assert "/flake adopt" in story.comment(issue, "/flake help", "stranger")


def live_text(markdown):
    """What GitHub could act on: everything outside code, without our own links and markers."""
    tokens = MarkdownIt("gfm-like").parse(re.sub(r"<!-- flakewarden [\w ]+ -->$", "", markdown))
    inline = [child for token in tokens for child in token.children or [token]]
    assert not [token for token in inline if token.type.startswith(("html", "image"))]
    links = [token.attrs["href"] for token in inline if token.type == "link_open"]
    assert all(link.startswith(("https://github.test/", "http://127.0.0.1:")) for link in links), (
        links
    )
    return " ".join(token.content for token in inline if token.type == "text")


def test_a_hostile_name_stays_text_everywhere(story):
    bystander = story.issue()
    assert bystander.number == 1
    story.tests = [HOSTILE, OTHER]
    said = "```\n@everyone closes #1 <img src=x> [x](https://evil.test)\n~~~"
    story.flake("main", failure(HOSTILE, said), variant="`@everyone` <img src=x>")
    pull = story.docs_pr()
    story.comment(pull, "/flake status")
    story.comment(pull, "/flake status @everyone | closes #1 <img src=y>")
    pasted = re.search(r"/flake lease .*", story.summary(pull))[0]
    lease = story.ask(pull, pasted.replace("<reason>", "@everyone <img src=x> www.evil.test"))
    story.approve(lease)
    story.repo.merge(lease, "squash", squash_message="PR_BODY")
    story.advance(days=20)
    assert story.leases()[0]["test_id"] == HOSTILE
    [issue] = story.expiry_issues
    bodies = [issue.body]
    story.land(story.ask(issue, f'/flake close {quote(HOSTILE)} gone coverage_lost="closes #1"'))

    ours = [one for one in story.repo.numbered.values() if one.author == story.hub.bot]
    comments = [c for one in story.repo.numbered.values() for c in one.comments]
    bodies += [one.body for one in ours] + [check.summary for check in story.repo.checks]
    bodies += [comment.body for comment in comments if comment.author == story.hub.bot]
    plain = [one.title for one in ours] + [c.message for c in story.repo.store.commits.values()]
    assert sum("everyone" in text for text in bodies) > 8
    assert sum("everyone" in text for text in plain) > 4
    for text in [*map(live_text, bodies), *plain]:
        assert not re.search(r"@everyone|#1\b|<img|www\.evil", text), text
    assert bystander.open
