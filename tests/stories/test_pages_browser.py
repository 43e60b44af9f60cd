"""The pages in headless Chromium."""

import pytest

from flakewarden.checks.runs.upload import CiJob
from tests.stories.driver import FILE, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.runner import Runner, propose_fix
from tests.stories.visiting import Visitor, open_browser, with_sign_in

HOSTILE = (
    "</title></code></pre><script>alert(1)</script>\"'><img src=x onerror=alert(2)>"
    "`` ![a](http://127.0.0.1:1/a) [b](javascript:alert(3)) <http://127.0.0.1:1/c>"
    " {{7*7}} &lt;#&x=%"
)
NAME = f"{FILE}::test_odd[{HOSTILE}]"
FOREIGN = """document.querySelectorAll(
  'script, img, iframe, [onerror], a[href^=javascript], a[href^="http://127.0.0.1:1/"]').length"""
OVERFLOW = "document.documentElement.scrollWidth > innerWidth"
# The least contrast of any text against the colour behind it, as WCAG 2 defines it.
CONTRAST = """(() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour.startsWith("rgba") ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")].filter((node) => node.innerText)
    .map((node) => [getComputedStyle(node).color, behind(node)].map(light))
    .map(([a, b]) => Math.max(a / b, b / a)));
})()"""


@pytest.fixture(scope="module")
def browser(node_modules):
    with open_browser(node_modules) as browser:
        yield browser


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
    browser.follow("a:has-text('test_odd')")
    assert browser.innerText("h1 code") == NAME
    assert browser.title() == f"{NAME} · Flakewarden"
    assert browser.evaluate("document.querySelector('svg rect').getBBox().height") > 0
    missing = Visitor(base).get("/test", name=f"x{HOSTILE}").url

    for url in (
        browser.url(),
        base,
        f"{base}/leases",
        f"{base}/test?name={TEST}",
        f"{base}/attempts/{digest}",
        missing,
    ):
        browser.complaints()
        browser.setViewportSize({"width": 390, "height": 800})
        status = browser.goto(url)
        assert status == (404 if url == missing else 200)
        assert "<script>alert(1)</script>" in browser.innerText("main"), url
        assert "\u202e" not in browser.content()
        assert browser.evaluate(FOREIGN) == 0, url
        assert browser.evaluate(OVERFLOW) is False, url
        backgrounds = set()
        for scheme in ("light", "dark"):
            browser.emulateMedia({"colorScheme": scheme})
            assert browser.evaluate(CONTRAST) >= 4.5, (url, scheme)
            backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        assert [one for one in browser.complaints() if "status of 404" not in one] == []


def test_the_policy_stops_a_script_that_got_into_a_page(stage, browser):
    browser.goto(stage.url)

    ran = browser.evaluate("""(() => {
      document.head.append(Object.assign(document.createElement("script"), {text: "ran = true"}));
      return "ran" in window;
    })()""")

    assert ran is False
    assert "Content Security Policy" in "".join(browser.complaints())


def test_signing_in_opens_a_private_page_and_signing_out_closes_it(begin, stage, browser):
    story = begin(private=True)
    pull = story.open_pr({"a.md": ""})
    stage.hub.at_browser = "reader"
    with with_sign_in(stage) as url:
        page = f"{url}/{story.repo.name}?branch=main"
        assert browser.goto(page) == 404

        browser.follow("main a:has-text('sign in with GitHub')")

        assert (browser.url(), browser.innerText("nav [aria-current]")) == (page, "Suspects")
        browser.fill("[name=pull]", str(pull.number))
        browser.follow("text=Judge")
        assert f"Pull request #{pull.number} at" in browser.innerText("main")
        browser.follow("text=Sign out")
        assert browser.goto(page) == 404
