import pytest

from flakewarden.checks.review import KnownTest
from tests.patches import reviewed, summary

# Each puts the body on line 3.
LANGUAGES = {
    "py": ("tests/test_a.py", "tests/test_a.py::test_a[x]", "\ndef test_a():\n  %s\n"),
    "js": (
        "a.test.js",
        "a.test.js > g > a",
        "describe('g', () => {\nit('a', async () => {\n%s\n})})\n",
    ),
    "go": ("a/a_test.go", "x.io/m/a::TestA", "package a\nfunc TestA(t *testing.T) {\n%s\n}\n"),
    "java": (
        "src/test/java/p/ATest.java",
        "p.ATest::a()",
        "class ATest {\n@Test void a() {\n%s\n}}\n",
    ),
}


def fixed(language, before, after, rest=("", ""), **facts):
    path, test, template = LANGUAGES[language]
    sides = [
        {path: template % body + more} for body, more in zip((before, after), rest, strict=True)
    ]
    return summary(*sides, claimed=[KnownTest(test)], **facts)


@pytest.mark.parametrize(
    ("language", "sleep"),
    [
        ("py", "time.sleep(0.1)"),
        ("py", "await asyncio.sleep(WAIT)"),
        ("py", "for _ in range(3): sleep(1)"),
        ("py", "page.wait_for_timeout(100)"),
        ("js", "await new Promise((r) => setTimeout(r, 100))"),
        ("js", "await act(async () => { await sleep(100) })"),
        ("js", "setTimeout(done, 100)"),
        ("js", "await page.waitForTimeout(100)"),
        ("js", "cy.get('a').wait(500)"),
        ("go", "time.Sleep(50 * time.Millisecond)"),
        ("go", "<-time.After(time.Second)"),
        ("java", "TimeUnit.SECONDS.sleep(1);"),
    ],
)
def test_a_fixed_sleep_blocks_a_claimed_fix(language, sleep):
    assert fixed(language, "f();", sleep) == [("sleep", 3, True)]
    assert fixed(language, "f();", sleep, fix_accepted=True) == [("sleep", 3, False)]
    path, _, template = LANGUAGES[language]
    assert summary({}, {path: template % sleep}) == []


@pytest.mark.parametrize(
    ("language", "wait"),
    [
        ("py", "while not done(): time.sleep(0.05)"),
        ("py", "for _ in range(100):\n    if done(): break\n    time.sleep(0.05)"),
        ("py", "await asyncio.sleep(0); clock.sleep(5); task.delay(1)"),
        ("py", "monkeypatch.setattr(time, 'sleep', f); time.sleep(5)"),
        ("py", "def slow(): time.sleep(1)"),
        ("js", "vi.useFakeTimers(); setTimeout(f, 100); vi.advanceTimersByTime(100)"),
        ("js", "while (!done()) await sleep(50)"),
        ("js", "for (let i = 0; i < 100 && !done(); i++) await sleep(50)"),
        ("js", "test.setTimeout(5000); cy.wait('@save'); await new Promise((r) => setTimeout(r))"),
        ("js", "await Promise.race([f(), new Promise((_, no) => { setTimeout(no, 5000) })])"),
        ("go", "select {\ncase <-done:\ncase <-time.After(time.Second):\n}"),
        ("go", "synctest.Test(t, func(t *testing.T) {}); time.Sleep(time.Second)"),
        ("java", "while (!done()) Thread.sleep(50);"),
    ],
)
def test_polls_and_fake_timers_are_no_sleeps(language, wait):
    assert fixed(language, "f();", wait) == []


def test_a_sleep_that_was_there_blocks_only_if_the_test_changed():
    assert fixed("py", "sleep(1)", "sleep(1); seed(0)") == [("sleep", 3, True)]
    assert fixed("py", "sleep(1)", "sleep(1)  # why", ("", "seed(0)")) == [("sleep", 3, False)]


def test_a_sleep_added_to_a_hook_or_helper_counts_and_one_in_another_test_does_not():
    assert fixed("js", "f()", "f()", ("", "beforeEach(async () => { await sleep(9) })")) == [
        ("sleep", 5, True)
    ]
    assert fixed("py", "f()", "settle()", ("", "def settle(): sleep(1)")) == [("sleep", 4, True)]
    assert fixed("py", "f()", "g()", ("", "def test_b(): sleep(1)")) == []


def test_another_tests_fake_timers_excuse_nothing():
    other = "it('b', () => { vi.useFakeTimers() })"
    assert fixed("js", "f()", "await sleep(9)", (other, other)) == [("sleep", 3, True)]
    hook = "beforeEach(() => { vi.useFakeTimers() })"
    assert fixed("js", "f()", "setTimeout(f, 9)", (hook, hook)) == []


@pytest.mark.parametrize(
    ("language", "before", "after", "how"),
    [
        ("py", "assert a == 1; assert b == 2", "assert a == 1  # assert b == 2", "is gone"),
        ("py", "assert a == 1 and b == 2", "assert a == 1", "is gone"),
        ("py", "assert a == 1", "assert True", "is gone"),
        ("py", "assert a == 1", "wait_until(lambda: ready())", "is gone"),
        ("py", "with pytest.raises(E): f()", "f()", "is gone"),
        ("py", "assert a == 1", "try: assert a == 1\n  except Exception: pass", "is gone"),
        ("py", "assert a == 1", "if a: assert a == 1", "under a condition"),
        ("py", "assert a == 1", "assert a >= 1", "exact value"),
        ("py", "assert a == 1", "assert a in (1, 2)", "exact value"),
        ("py", "assert a == 1", "assert a == 1 or a == 2", "almost any"),
        ("py", "assert a == 1", "assert a is not None", "almost any"),
        ("py", "assert a == approx(1)", "assert a == approx(1, rel=0.1)", "wider"),
        ("py", "assert 1 < took < 2", "assert 0.5 < took < 2", "wider"),
        ("py", "self.assertEqual(a, b)", "self.assertAlmostEqual(a, b)", "exact value"),
        ("py", "self.assertAlmostEqual(a, b)", "self.assertAlmostEqual(a, b, places=2)", "wider"),
        ("js", "expect(a).toBe(1)", "expect(a).toBeDefined()", "almost any"),
        ("js", "expect(a).toBe(1)", "expect(a).not.toBe(0)", "almost any"),
        (
            "js",
            "expect(a).toEqual(b)",
            "expect(a).toEqual(expect.arrayContaining(b))",
            "exact value",
        ),
        ("js", "expect(f).toHaveBeenCalledTimes(2)", "expect(f).toHaveBeenCalled()", "almost any"),
        ("js", "expect(a).toBeLessThan(100)", "expect(a).toBeLessThan(500)", "wider"),
        ("js", "expect(a).toBeCloseTo(1)", "expect(a).toBeCloseTo(1, 0)", "wider"),
        ("js", "expect(a).toBe(1)", "await expect.poll(() => a).toBeTruthy()", "almost any"),
        ("js", "expect(1 + a).toBe(2)", "expect(2).toBe(2)", "no longer fail"),
        ("go", "expectOk(t, err)", "f()", "is gone"),
        ("js", "expect(a).to.be.true", "f()", "is gone"),
        ("js", "assert.strictEqual(a, 1)", "assert.ok(a)", "almost any"),
        ("go", "if a != 1 { t.Fatal(a) }", "if a < 1 { t.Fatal(a) }", "exact value"),
        ("go", "if a != 1 { t.Fatal(a) }", "if a != 1 { t.Log(a) }", "is gone"),
        (
            "go",
            "if d > 90*time.Millisecond { t.Fail() }",
            "if d > time.Second { t.Fail() }",
            "wider",
        ),
        ("go", "require.InDelta(t, a, b, 0.1)", "require.InDelta(t, a, b, 1)", "wider"),
        ("java", "assertEquals(1, a);", "assertNotNull(a);", "almost any"),
        ("java", "assertEquals(1.0, a);", "assertEquals(1.0, a, 0.5);", "wider"),
        ("java", "assertThat(a).isEqualTo(1);", "assertThat(a).isBetween(0, 2);", "exact value"),
    ],
)
def test_an_assertion_removed_or_loosened_blocks_a_claimed_fix(language, before, after, how):
    path, test, template = LANGUAGES[language]
    sides = [{path: template % body} for body in (before, after)]
    [finding] = reviewed(*sides, claimed=[KnownTest(test)])
    assert (finding.rule, finding.blocking) == ("loosened-assertion", True)
    assert how in finding.message
    assert "poll the condition" in finding.message
    assert not reviewed(*sides, claimed=[KnownTest(test)], fix_accepted=True)[0].blocking
    assert reviewed(*sides) == []


@pytest.mark.parametrize(
    ("language", "before", "after"),
    [
        ("py", "assert a == 1; assert b", "assert b, 'why'; assert (a == 1)"),
        ("py", "assert age(now()) == 3", "assert age(clock.now()) == 3"),
        ("py", "assert took < 5", "assert took < 2"),
        ("py", "assert a", "assert a == 1"),
        ("py", "self.assertEqual(a, 1)", "assert a == 1"),
        ("py", "assert a == 1", "wait_until(lambda: a == 1)"),
        ("py", "assert a == 1", "assert eventually(lambda: a == 1)"),
        ("py", "assert a == 1", "try: assert a == 1\n  finally: stop()"),
        (
            "py",
            "assert a == 1",
            "while True:\n    try: assert a == 1; break\n    except AssertionError:\n"
            "      if time() > end: raise\n      sleep(0.05)",
        ),
        ("js", "expect(a).toBe(1)", "await waitFor(() => expect(a).toBe(1))"),
        ("js", "expect(a).toBe(1)", "await expect.poll(() => a).toBe(1)"),
        (
            "js",
            "expect(getByText('a')).toBeVisible()",
            "expect(await findByText('a')).toBeVisible()",
        ),
        ("js", "expect(await a.isVisible()).toBe(true)", "await expect(a).toBeVisible()"),
        ("go", 'if a != 1 { t.Fatal("a") }', "require.Equal(t, 1, a)"),
        (
            "go",
            "require.Equal(t, 1, a)",
            "require.Eventually(t, func() bool { return a == 1 }, d, e)",
        ),
        ("js", "expect(a).toBe(1)", "await expectSoon(() => a).toBe(1)"),
        ("js", "expect(log).toContain('a'); expect(log).toContain('b')", "untilLogged(['a', 'b'])"),
        (
            "go",
            'if a != 1 { t.Fatal("a") }',
            'checkFor(t, d, func() error { if a != 1 { return errors.New("a") }; return nil })',
        ),
        ("java", "assertEquals(1, a);", "await().until(() -> a == 1);"),
    ],
)
def test_the_remedies_and_other_rewrites_loosen_nothing(language, before, after):
    assert fixed(language, before, after) == []


def test_an_assertion_may_move_into_a_helper():
    assert fixed("py", "assert a == 1", "check()", ("", "def check(): assert a == 1")) == []
