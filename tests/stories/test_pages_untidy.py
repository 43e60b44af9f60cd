"""The pages of an untidy repository, and the ways to them, in a browser."""

from datetime import timedelta

import pytest

from tests.stories.driver import FILE, LEASES, OTHER, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.looking import look_at
from tests.stories.runner import FIX, Runner, accepted_fix, propose_fix, trailers
from tests.stories.visiting import follow, with_sign_in

NEW = "tests/test_new.py::test_added"


def visit(browser, story, path=""):
    assert browser.goto(f"{story.stage.url}/{story.repo.name}{path}").status == 200
    return browser.inner_text("main")


def from_a_fork(story, pull, *failing):
    """As the App records what it collects from a fork's artifact."""
    run, service = story.start_ci(pull), story.stage.service
    ledger = service.ledger.of(story.repo.id)
    for results in (failing, ()):
        ledger.record(story.packed(run, *results), fork=True, now=story.stage.clock.now)
    run.finish()
    story.settle()


@pytest.mark.parametrize("test", [TEST, NEW])
def test_a_test_that_flaked_on_six_open_pull_requests_is_listed(story, browser, test):
    story.ci()
    for number in range(6):
        pull = story.open_pr({"tests/test_new.py": f"def test_added(): {number}"})
        said = failure(test, kind=f"Error{number}")
        story.flake(pull, said, tests=[TEST, OTHER, NEW])

    assert "1 flaky in pull requests" in visit(browser, story)
    look_at(browser, "elsewhere")
    follow(browser, f"a:has-text('{test}')")
    text = browser.inner_text("main")
    assert ("Not known to be" in text, "Flaky in pull requests" in text) == (False, True)
    follow(browser, f"p:has-text('Red in') >> a:text-is('#{pull.number}')")
    assert "Red. It blocks this pull request." in browser.inner_text("main")


def test_the_rate_leaves_out_breakage_and_forks_and_so_does_the_page(story, browser):
    story.flake()
    for number in range(6):
        story.push("main", {"cart.py": f"broken{number}"})
        story.ci("main", failure(said="no such name", kind="NameError"))
    pull = story.open_pr({"a.md": ""}, fork=True, by="stranger")
    from_a_fork(story, pull, failure(said="buy my coins"), failure(f"{FILE}::test_total_coins"))

    assert "failed 1 of 2 runs" in story.summary()
    for path in ("", "/test?name=total"):
        text = visit(browser, story, path)
        assert ("50.0%" in text, "coins" in browser.content()) == (True, False), text
    assert "buy my coins" in visit(browser, story, f"/test?name={TEST}&pull={pull.number}")


def test_several_matches_are_links_and_a_parametrised_test_is_one(story, browser):
    story.tests += [case := f"{FILE}::test_rounding[1]"]
    story.flake("main", TEST, OTHER, case)

    assert visit(browser, story, "/test?name=cart").startswith("3 tests fit")
    look_at(browser, "several")
    follow(browser, "a:has-text('test_empty')")
    assert browser.inner_text("h1 code") == OTHER
    visit(browser, story, "/test?name=round")
    assert browser.inner_text("h1 code") == case


def test_a_phone_shows_the_newest_bar_the_rate_and_whole_owners(begin, browser):
    owners = [f"@acme/payments-platform-reliability-{side}" for side in ("east", "west")]
    story = begin({".github/CODEOWNERS": f"tests/ {owners[0]}"})
    for _ in range(6):
        story.ci()
        story.stage.clock.now += timedelta(days=9)
    story.push(
        "main",
        lease_file(
            lease_row(OTHER, owner=owners[1], expires_on="2027-03-04", leased_on="2027-02-26")
        ),
    )
    story.flake("main", TEST, OTHER)

    visit(browser, story, "/test?name=total")
    look_at(browser, "test")
    bar = browser.locator("rect.mark-flaked").bounding_box()
    assert 300 < bar["x"] < bar["x"] + bar["width"] <= 390
    for path, whose in (("", owners), ("/leases", owners[1:])):
        visit(browser, story, path)
        look_at(browser, path[1:] or "suspects")
        assert sorted(browser.locator(".owner > span").all_inner_texts()) == whose


def test_a_tests_page_explains_the_trailers_and_says_what_is_proposed(begin, browser):
    story = begin(RUNNER)
    story.flake()
    story.ci(wrong := story.open_pr(FIX, trailers().replace("randomness", "flakiness")))
    story.ci(story.open_pr(FIX, trailers(OTHER).replace("randomness", "luck")))
    lease = story.ask(story.issue(), "/flake lease test_total the order of a set")

    text = visit(browser, story, "/test?name=total")

    look_at(browser, "proposals")
    for words in (text, story.summary().replace("`", "")):
        assert "PATH is the file that your fix changes" in words
        assert "MECHANISM is one of shared-state, order-dependence" in words
    assert f"Pull request #{lease.number} awaits approval" in text
    assert f"Pull request #{wrong.number} rejected" in text
    assert ("flakiness" in text, "luck" in text) == (True, False)


def test_an_attempt_is_green_only_while_it_explains_and_the_check_links_it(begin, browser):
    story = begin(RUNNER)
    story.flake()
    pull = propose_fix(story)
    other = Runner(story).claim().finish(shows=failure(said="slow", kind="TimeoutError"))["attempt"]
    story.comment(pull, "/flake reproduce")
    visit(browser, story, f"/attempts/{other}")
    assert browser.inner_text("h1 .state") == "accepted, but explains nothing"
    digest = Runner(story).claim().finish(failed=40)["attempt"]

    assert f"({story.stage.url}/{story.repo.name}/attempts/{digest})" in story.summary(pull)
    visit(browser, story, f"/attempts/{digest}")
    assert browser.inner_text("h1 .state.accepted") == "accepted"
    story.merge(pull)
    story.flake()
    browser.reload()
    look_at(browser, "attempt")
    assert browser.inner_text("h1 .state.red") == "accepted, but it recurred"
    follow(browser, "h1 a")
    assert browser.locator(".state.accepted").count() == 0


def test_an_unreadable_lease_file_is_named_and_the_heading_counts_its_rows(begin, browser):
    story = begin(RUNNER)
    story.flake()
    story.merge(accepted_fix(story))
    story.push("main", {"a.md": ""})
    story.ci()
    assert story.verdict() == ("success", "No flaky failures")
    assert visit(browser, story).startswith("1 explained")

    story.push("main", {LEASES: "{"})
    text = visit(browser, story, "/leases")
    look_at(browser, "unreadable")
    assert text.startswith("The lease file cannot be read")
    assert f"{LEASES}, line 1" in text


def test_a_checks_links_outlive_the_merge_and_a_new_name(story, stage, browser):
    story.flake(pull := story.open_pr({"a.md": ""}))
    link, old = story.check(pull).details_url, story.repo.name
    story.merge(pull)
    stage.hub.rename(story.repo, "store")
    story.settle()

    assert browser.goto(link).status == 200
    assert story.repo.name in browser.url
    assert f"Pull request #{pull.number} has merged" in browser.inner_text("main")
    for path, status in [
        (f"{old}/leases/?branch=main", 200),
        (story.repo.owner, 200),
        ("nobody-here", 404),
        (f"{old}/no/such/page/", 404),
        ("/127.0.0.1:1/x/y/", 404),
        ("setup?secret=used", 200),
    ]:
        answer = browser.goto(f"{stage.url}/{path}")
        assert (answer.status, answer.headers["content-type"][:9]) == (status, "text/html"), path
        assert browser.url.startswith(stage.url)

    stage.hub.set_private(story.repo)
    story.settle()
    assert (browser.goto(link).status, "store" in browser.content()) == (404, False)


def test_signing_in_from_two_tabs_after_a_cancel_and_after_a_revocation(begin, stage, browser):
    story = begin(private=True)
    stage.hub.at_browser, context = "reader", browser.context
    with with_sign_in(stage) as url:
        wanted = f"/{story.repo.name}/leases"

        def at_github(back):
            begun = context.request.get(f"{url}/sign-in?next={back}", max_redirects=0)
            return begun.headers["location"]

        state = at_github(wanted).partition("state=")[2].partition("&")[0]
        assert browser.goto(f"{url}/signed-in?error=access_denied&state={state}").status == 403
        follow(browser, "main >> text=Sign in with GitHub")
        assert browser.url == url + wanted

        context.clear_cookies()
        first, second = at_github(wanted), at_github("/")
        assert (browser.goto(first).status, browser.url) == (200, url + wanted)
        assert (browser.goto(second).status, browser.url) == (200, f"{url}/")

        for path in ("/", wanted):
            stage.hub.credentials.users.clear()
            stage.clock.now += timedelta(seconds=61)
            browser.goto(url + path)
            assert "its authorization was revoked" in browser.inner_text("main")
            follow(browser, "main >> a:has-text('Sign in')")
            assert (browser.url, "reader" in browser.inner_text("header")) == (url + path, True)


def test_the_front_page_stands_while_github_is_down(story, stage, browser):
    stage.hub.at_browser = "reader"
    with with_sign_in(stage) as url:
        browser.goto(f"{url}/sign-in")
        fault = stage.hub.fail(502, times=999)
        stage.clock.now += timedelta(seconds=61)
        try:
            assert browser.goto(url).status == 200
        finally:
            fault.times = 0
    look_at(browser, "outage")
    assert "GitHub is not answering" in browser.inner_text("main")
