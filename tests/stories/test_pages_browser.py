"""The pages in headless Chromium."""

from urllib.parse import urlencode

from flakewarden.checks.runs.upload import CiJob
from tests.stories.driver import FILE, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.looking import look_at
from tests.stories.runner import Runner, propose_fix
from tests.stories.visiting import Visitor, follow, with_sign_in

HOSTILE = (
    "</title></code></pre><script>alert(1)</script>\"'><img src=x onerror=alert(2)>"
    "`` ![a](http://127.0.0.1:1/a) [b](javascript:alert(3)) <http://127.0.0.1:1/c>"
    " {{7*7}} &lt;#&x=%"
)
NAME = f"{FILE}::test_odd[{HOSTILE}]"
FOREIGN = """document.querySelectorAll(
  'script, img, iframe, [onerror], a[href^=javascript], a[href^="http://127.0.0.1:1/"]').length"""


def test_hostile_text_stays_text_in_every_page_and_all_are_readable(begin, browser):
    lease = lease_row(NAME, owner=HOSTILE, reason=f"PAY-7 {HOSTILE}")
    story = begin(RUNNER | lease_file(lease))
    story.tests.append(NAME)
    said = failure(said=f"{HOSTILE}\n```\n<b>\u202e")
    job = CiJob(run=HOSTILE, url="javascript:alert(4)")
    for failing in ([failure(NAME, HOSTILE), said], []):
        upload = story.packed(story.start_ci(), *failing, variant=HOSTILE[:60], ci=job)
        story.client(story.token()).upload(story.repo.name, upload)
    propose_fix(story)
    digest = Runner(story).claim().finish(shows=said)["attempt"]
    base = f"{story.stage.url}/{story.repo.name}"
    browser.goto(base)
    follow(browser, "a:has-text('test_odd')")
    assert browser.inner_text("h1 code") == NAME
    assert browser.title() == f"{NAME} · Flakewarden"
    assert browser.evaluate("document.querySelector('svg rect').getBBox().height") > 0
    missing = Visitor(base).get("/test", name=f"x{HOSTILE}").url

    for number, url in enumerate(
        (
            f"{story.stage.url}/{story.repo.owner}",
            f"{story.stage.url}/?{urlencode(dict.fromkeys(['q', 'owner', 'repository'], HOSTILE))}",
            browser.url,
            base,
            f"{base}/leases",
            f"{base}/test?name={TEST}",
            f"{base}/attempts/{digest}",
            missing,
        )
    ):
        browser.complaints.clear()
        status = browser.goto(url).status
        assert status == (404 if url == missing else 200)
        fields = [one.input_value() for one in browser.locator("input").all()]
        assert "<script>alert(1)</script>" in browser.inner_text("main") + str(fields), url
        assert "\u202e" not in browser.content()
        assert browser.evaluate(FOREIGN) == 0, url
        look_at(browser, f"hostile-{number}")
        assert [one for one in browser.complaints if "status of 404" not in one] == []


def test_the_policy_stops_a_script_that_got_into_a_page(stage, browser):
    browser.goto(stage.url)

    ran = browser.evaluate("""(() => {
      document.head.append(Object.assign(document.createElement("script"), {text: "ran = true"}));
      return "ran" in window;
    })()""")

    assert ran is False
    assert "Content Security Policy" in "".join(browser.complaints)


def test_signing_in_opens_a_private_page_and_signing_out_closes_it(begin, stage, browser):
    story = begin(private=True)
    pull = story.open_pr({"a.md": ""})
    stage.hub.at_browser = "reader"
    with with_sign_in(stage) as url:
        page = f"{url}/{story.repo.name}?branch=main"
        assert browser.goto(page).status == 404

        follow(browser, "main a:has-text('sign in with GitHub')")

        assert (browser.url, browser.inner_text("nav [aria-current]")) == (page, "Suspects")
        browser.fill("[name=pull]", str(pull.number))
        follow(browser, "text=Judge")
        assert f"Pull request #{pull.number} at" in browser.inner_text("main")
        follow(browser, "text=Sign out")
        assert browser.goto(page).status == 404
