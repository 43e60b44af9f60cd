"""Playwright's JUnit XML, in small reports that are shaped as it writes them."""

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise

SOURCE = """function close() { throw new Error('leak'); }
test.describe('cart', () => {
  test.beforeAll(async () => {
    await seed();
  });
  test.afterAll(async () => {
    if (open) {
      close();
    }
  });
  test.afterEach(() => { close(); });
  test('adds', () => {
    close();
  });
});
"""
TEST, BLOCK, FILE = (
    f"[web] › e2e/a.spec.js › {end}"
    for end in ("cart › adds", "cart › (outside tests)", "(outside tests)")
)


def results(*bodies):
    cases = (
        f'<testcase name="cart › {name}" classname="a.spec.js">{body}</testcase>'
        for name, body in zip(("adds", "pays"), bodies, strict=False)
    )
    suite = f'<testsuite name="a.spec.js" hostname="web">{"".join(cases)}</testsuite>'
    report = read_junit([f'<testsuites id="">{suite}</testsuites>'.encode()], "r.xml")
    identify(report, Paths("/repo", lambda: ["e2e/a.spec.js"], read=lambda path: SOURCE))
    assert not report.whole
    return summarise([report])


def failure(*errors):
    heading = "  [web] › a.spec.js:12:3 › adds"
    return "<failure>{}</failure>".format("\n\n".join([heading, *errors]))


def thrown(line):
    frames = ("close (/repo/e2e/a.spec.js:1:26)", f"/repo/e2e/a.spec.js:{line}:5")
    return "    Error: leak\n\n" + "\n".join(f"        at {frame}" for frame in frames)


@pytest.mark.parametrize(
    ("errors", "failed", "passed"),
    [
        ([thrown(13)], {TEST}, ()),
        ([thrown(11)], {TEST}, ()),
        ([thrown(99)], {TEST}, ()),
        ([thrown(8)], {BLOCK}, (TEST,)),
        ([thrown(4)], {BLOCK}, ()),
        ([thrown(13), thrown(8)], {TEST, BLOCK}, ()),
        (['    "afterAll" hook timeout of 100ms exceeded.'], {FILE}, (TEST,)),
        (["    Test timeout of 100ms exceeded.", thrown(8)], {TEST, BLOCK}, ()),
        (
            [thrown(13), "    Worker teardown timeout of 100ms exceeded."],
            {TEST, "(outside tests)"},
            (),
        ),
    ],
)
def test_a_shared_hook_is_not_the_failure_of_the_test_that_it_is_pinned_on(errors, failed, passed):
    found = results(failure(*errors))
    assert (found.failed, found.passed, bool(found.problems)) == (failed, passed, failed != {TEST})


def test_a_dead_worker_is_a_crash():
    found = results(failure("    Error: worker process exited unexpectedly (code=1, signal=null)"))
    assert found.problems == (f"the process died while running {TEST}",)


def test_a_skip_that_nothing_asked_for_shows_an_early_stop():
    asked = '<properties><property name="skip" value=""/></properties><skipped/>'
    assert results(failure(thrown(13)), asked).problems == ()
    assert results(failure(thrown(13)), "<skipped/>").problems == ("Playwright left tests unrun",)
