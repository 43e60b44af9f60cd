"""Who is told what: on GitHub, and through Apprise at a receiver on loopback."""

import json
import sys
import threading

import pytest
from apprise.plugins.slack import NotifySlack
from markdown_it import MarkdownIt

from flakewarden.bot.server.courier import Courier
from flakewarden.bot.server.receivers import Receiver, read_receivers
from flakewarden.bot.settings import Settings
from flakewarden.checks.notices.changes import QUIET
from flakewarden.handlers.views.messages import Message
from tests.receiver import Inbox
from tests.stories.driver import FILE, OTHER, POLICY, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.runner import Runner, accepted_fix, propose_fix

OWNED = {".github/CODEOWNERS": "tests/ @reviewer\nweb/ @acme/web\n"}
WEB = "web/test_page.py::test_loads"
HOSTILE = f"{FILE}::test_total[@everyone <!channel> <b>x</b> [a](http://evil.test) `*y*` #1]"


@pytest.fixture
def inbox(stage, route):
    with Inbox() as inbox:
        route({"url": inbox.url()})
        yield inbox


@pytest.fixture
def route(stage, monkeypatch, tmp_path):
    """Gives the App these routes, through its settings."""

    def route(*routes):
        tables = (["[[route]]", *(f"{k} = {json.dumps(v)}" for k, v in r.items())] for r in routes)
        (file := tmp_path / "notices.toml").write_text("\n".join(map("\n".join, tables)))
        receivers = read_receivers(Settings(notices_file=file))
        monkeypatch.setattr(stage.service.courier, "receivers", receivers)

    return route


def pause(story):
    story.advance(minutes=6)


def test_a_red_test_calls_its_code_owner_once_and_its_issue_ends_with_a_lease(begin, inbox):
    story = begin(OWNED)
    story.flake()
    pause(story)
    story.flake()
    story.advance(days=2)
    pause(story)

    [issue], [notice] = story.red_issues, inbox.at()
    assert (issue.title, issue.open) == (f"Red: {TEST}", True)
    assert issue.body.startswith(f"@reviewer: `{TEST}` is red on `main`. That blocks every pull")
    assert f"/flake lease {TEST} <reason>" in issue.body
    assert notice["title"] == f"{story.repo.name}: 1 flaky test turned red"
    assert notice["message"].splitlines()[:4] == [
        f"• {TEST} (reviewer)",
        "   AssertionError: assert 41 == 42",
        "",
        f"Fix it, or own it by commenting on any issue: /flake lease {TEST} REASON",
    ]

    story.land(story.ask(issue, "/flake lease test_total the order of a set"))
    pause(story)
    assert (issue.open, len(inbox.at())) == (False, 1)


def test_an_issue_that_a_lease_cites_stays_open(story):
    story.flake()
    pause(story)
    [issue] = story.red_issues
    story.land(story.ask(issue, f"/flake lease test_total see #{issue.number}"))
    assert issue.open


def test_what_is_over_within_minutes_or_is_one_pull_requests_own_is_no_news(begin, inbox):
    story = begin(OWNED)
    story.flake(story.open_pr({"a.md": ""}), OTHER)
    story.flake()
    story.push("main", lease_file())
    pause(story)
    assert (story.red_issues, inbox.at()) == ([], [])


def test_an_outage_is_one_notice(begin, inbox):
    story = begin(OWNED)
    story.tests = [f"{FILE}::test_{number}" for number in range(60)]
    for shard in range(3):
        story.flake("main", *(failure(one, "no route", "OSError") for one in story.tests[shard::3]))
        story.advance(minutes=4)
    pause(story)

    [issue], [notice] = story.red_issues, inbox.at()
    assert (issue.title, inbox.titles()) == ("Red: 60 flaky tests", ["60 flaky tests turned red"])
    assert (issue.body.count("@reviewer:"), issue.body.count("/flake close run=")) == (1, 1)
    assert (notice["message"].count("no route"), notice["message"].count("And 50 more")) == (1, 1)


def test_an_owner_hears_once_that_leases_end_and_once_that_they_have(begin, inbox, route):
    route({"url": inbox.url(), "kinds": ["ending", "ended"]})
    story = begin(lease_file(lease_row(), lease_row(OTHER)))
    story.flake("main", TEST, OTHER)
    for _ in range(4):
        story.advance(days=3)
        pause(story)

    assert inbox.titles() == ["2 leases end soon", "2 leases expired"]
    ending, ended = (one for issue in story.expiry_issues for one in story.notices_on(issue))
    assert ending.startswith("@author: the leases of 2 tests end soon")
    assert ended.startswith("@author: the leases of 2 tests have expired")
    assert all(f"(#{issue.number})" in ended for issue in story.expiry_issues)
    assert not any("@author" in one.body.replace("`@author`", "") for one in story.expiry_issues)
    assert all(f"issue {one.number})" in inbox.at()[0]["message"] for one in story.expiry_issues)
    assert story.red_issues == []


def test_a_short_lease_is_not_warned_of_as_it_lands(story, inbox):
    story.flake()
    story.push("main", lease_file(lease_row(expires_on="2027-01-06")))
    pause(story)
    assert inbox.at() == []


def test_an_approval_is_asked_for_once_unless_it_comes_first(begin, inbox, route):
    route({"url": inbox.url(), "kinds": ["approval"]})
    story = begin(OWNED)
    story.flake("main", TEST, OTHER)
    slow = story.ask(issue := story.issue(), "/flake lease test_total the order of a set")
    story.approve(quick := story.ask(issue, "/flake lease test_empty the network"))
    story.open_pr(lease_file(), fork=True, by="stranger")
    pause(story)
    story.merge(quick)  # the App rebuilds the other on the new base
    story.ci(slow)
    pause(story)

    assert inbox.titles() == [f"pull request {slow.number} awaits approval"]
    assert inbox.at()[0]["message"].endswith(f"/pull/{slow.number}")
    [said] = story.notices_on(slow)
    assert said.startswith("@reviewer: this pull request awaits approval for a lease")
    assert story.notices_on(quick) == []


def test_an_accepted_fix_and_its_recurrence(begin, inbox):
    story = begin(RUNNER | OWNED)
    story.flake()
    pause(story)
    pull = accepted_fix(story)
    pause(story)
    story.merge(pull)
    story.ci()
    pause(story)
    story.flake()
    pause(story)

    assert inbox.titles() == [
        "1 flaky test turned red",
        "the fix for 1 flaky test is accepted",
        "1 flaky test came back after a fix",
    ]
    [said] = story.notices_on(pull)
    assert said.startswith(
        f"@reviewer: the runner has reproduced and accepted the fix for `{TEST}`"
    )
    assert [(one.title, one.open) for one in story.red_issues] == [
        (f"Red: {TEST}", False),
        (f"Flaky again: {TEST}", True),
    ]


def test_the_digest_is_one_message_a_week_and_leaves_out_quiet_repositories(begin, inbox, route):
    route({"url": inbox.url(), "kinds": ["digest"]})
    first, second, _ = begin(OWNED), begin(lease_file()), begin()
    first.flake("main", TEST, OTHER)
    first.docs_pr()
    second.flake()
    for days in (7, 0, 0, 1):
        first.advance(days=days, hours=1)

    [digest] = inbox.at()
    assert digest["title"] == "Flaky tests in the week of 2027-01-04"
    assert [line for line in digest["message"].splitlines() if " new, " in line] == [
        f"{first.repo.name}: 2 new, 0 fixed, 0 expiring, 1 pull request blocked. "
        "Now 2 red, 0 owned.",
        f"{second.repo.name}: 1 new, 0 fixed, 0 expiring, 0 pull requests blocked. "
        "Now 0 red, 1 owned.",
    ]


def test_routes_choose_by_repository_and_owner(begin, inbox, route):
    story = begin(OWNED)
    route(
        {"url": inbox.url("web"), "owners": ["ACME/web"]},
        {"url": inbox.url("both"), "owners": ["@acme/web"]},
        {"url": inbox.url("both"), "repositories": [story.repo.name.replace("shop", "*").upper()]},
        {"url": inbox.url("none"), "repositories": ["other/*"]},
        {"url": inbox.url("none"), "owners": ["@nobody"]},
    )
    story.tests += [WEB]
    story.flake("main", TEST, WEB)
    pause(story)

    [web], [both] = inbox.at("web"), inbox.at("both")
    assert [(TEST in one["message"], WEB in one["message"]) for one in (web, both)] == [
        (False, True),
        (True, True),
    ]
    assert inbox.at("none") == []


def test_a_private_repositorys_failure_goes_only_where_the_operator_allows(begin, inbox, route):
    route({"url": inbox.url()}, {"url": inbox.url("trusted"), "failure_text": True})
    story = begin(private=True)
    story.flake()
    pause(story)
    [plain], [trusted] = inbox.at(), inbox.at("trusted")
    assert ("41" in plain["message"].split("http")[0], "41 == 42" in trusted["message"]) == (
        False,
        True,
    )


def test_a_receiver_that_was_down_gets_each_notice_once(story, inbox, route):
    with Inbox() as other:
        route({"url": inbox.url()}, {"url": other.url()})
        inbox.status = 503
        story.flake()
        pause(story)
        story.flake("main", OTHER)
        pause(story)
        assert (len(inbox.at()), len(other.at())) == (0, 2)
        inbox.status = 200
        for _ in range(2):
            pause(story)
        assert inbox.at() == other.at()
    assert story.stage.service.ledger.notices() == []


def test_a_receiver_that_hangs_delays_no_check_and_no_other_replica_sends_again(story, inbox):
    service = story.stage.service
    story.flake()
    inbox.answering.clear()
    sending = threading.Thread(target=pause, args=[story])
    sending.start()
    assert inbox.called.wait(60)

    assert story.verdict(story.docs_pr()) == ("failure", "1 red")
    receivers, clock = service.courier.receivers, story.stage.clock
    Courier(service.ledger, receivers, service.publicity, clock, story.stage.url).deliver()
    inbox.answering.set()
    sending.join()
    assert len(inbox.at()) == 1


def test_a_crash_before_sending_loses_nothing(story, inbox, monkeypatch):
    story.flake()
    with monkeypatch.context() as patch:
        patch.setattr(Receiver, "send", lambda *_: sys.exit())
        with pytest.raises(SystemExit):
            pause(story)
    for _ in range(2):
        story.advance(minutes=21)
    assert len(inbox.at()) == 1


@pytest.mark.parametrize(("unanswered", "tries"), [(1, 2), (9, 3)])
def test_a_notice_with_no_answer_is_sent_again_but_not_for_ever(
    story, inbox, monkeypatch, unanswered, tries
):
    outcomes, sent = ["unanswered"] * unanswered + ["sent"], []
    monkeypatch.setattr(Receiver, "send", lambda _, said: sent.append(said) or outcomes.pop(0))
    story.flake()
    for _ in range(4):
        story.advance(minutes=21)
    assert (len(sent), story.stage.service.ledger.notices()) == (tries, [])


def test_a_receiver_that_takes_a_notice_and_stays_silent_has_not_refused_it(stage, inbox, route):
    route({"url": inbox.url() + "?rto=0.2"})
    inbox.answering.clear()
    assert stage.service.courier.receivers[0].send(Message("a", "b")) == "unanswered"


@pytest.mark.parametrize("path", ["/issues$", "/comments$"])
def test_a_post_whose_answer_was_lost_is_not_posted_again(begin, path):
    story = begin(lease_file(lease_row(OTHER, expires_on="2027-01-06")))
    story.flake("main", TEST, OTHER)
    story.hub.fail(None, method="POST", path=path, after=True)
    story.stage.clock.now += QUIET
    story.stage.service.engine.tick()
    story.stage.settle(strict=False)
    story.stage.service.engine.sweep(patient=False)
    pause(story)
    assert any(exchange.faulted for exchange in story.hub.requests)
    assert (len(story.red_issues), len(story.notices_on(*story.expiry_issues))) == (1, 1)


@pytest.mark.parametrize("why", ["the policy", "no issues"])
def test_without_github_the_receivers_are_still_told(begin, inbox, why):
    story = begin({POLICY: "notify = false"} if why == "the policy" else None)
    story.repo.has_issues = why != "no issues"
    story.flake()
    pause(story)
    assert (story.red_issues, len(inbox.at())) == ([], 1)


def test_a_hostile_name_stays_text_in_every_notice(begin, inbox, route, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{inbox.address}/slack")
    monkeypatch.setattr(NotifySlack, "request_rate_per_sec", 0)
    route(
        {"url": inbox.url()},
        {"url": inbox.url("html") + "?format=html"},
        {"url": "slack://T0/B0/secret"},
    )
    story = begin(RUNNER | OWNED)
    story.tests = [HOSTILE]
    story.flake("main", hostile := failure(HOSTILE, "@here <!here> <i>see</i> http://evil.test"))
    pause(story)
    lease = story.ask(story.red_issues[0], f"/flake lease {json.dumps(HOSTILE)} 9d a set")
    pause(story)
    story.land(lease)
    for days in (7, 3):
        story.advance(days=days)
        story.advance(hours=1)
    pull = propose_fix(story)
    Runner(story).claim().finish(shows=hostile)
    story.merge(pull)
    story.ci()
    pause(story)
    story.flake("main", hostile)
    pause(story)

    assert len(set(inbox.titles())) == 7  # every kind
    slack = [said["attachments"][0]["text"] for said in inbox.at("slack/T0/B0/secret")]
    others = [said["message"] for said in inbox.at() + inbox.at("html")]
    assert len(slack + others) == 21
    for text in slack + others:
        assert "everyone" in text
        for live in ("@everyone", "@here", "<!channel", "<!here", "<b>", "<i>", "://evil", "]("):
            assert live not in text
    posts = [issue.body for issue in story.red_issues]
    posts += [one for issue in story.repo.numbered.values() for one in story.notices_on(issue)]
    assert len(posts) == 6
    for post in posts:
        inline = (part for token in MarkdownIt().parse(post) for part in token.children or ())
        outside_code = [
            part.content + part.attrs.get("href", "").partition("?")[0]
            for part in inline
            if part.type != "code_inline"
        ]
        assert "everyone" in post
        assert not any(word in str(outside_code) for word in ("everyone", "evil", "<b>", "@here"))
