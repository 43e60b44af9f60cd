"""The door refuses a fix on a blocking finding, so the honest ways to wait must give none."""

import pytest

from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.review import KnownTest
from tests.patches import summary

PY, JS, GO = "tests/test_a.py", "src/a.test.ts", "a/a_test.go"
JAVA = "src/test/java/p/ATest.java"
# The test's name, its file with room for imports and a body, and the body before the fix.
TESTS = {
    PY: (
        f"{PY}::test_a",
        "%s\ndef test_a():\n  %s\n",
        "assert job.state == 'done'; assert job.count == 2",
    ),
    JS: (
        f"{JS} > a",
        "%s\nit('a', async () => {\n%s\n})\n",
        "expect(job.state).toBe('done'); expect(job.count).toBe(2)",
    ),
    GO: (
        "x.io/m/a::TestA",
        "package a\n%s\nfunc TestA(t *testing.T) {\n%s\n}\n",
        'if job.State != "done" { t.Errorf("no") }; require.Equal(t, 2, job.Count)',
    ),
    JAVA: (
        "p.ATest::a()",
        "%s\nclass ATest { @Test void a() {\n%s\n}}\n",
        'assertEquals("done", job.state); assertEquals(2, job.count);',
    ),
}
PY_CHECK = "def check(job):\n  assert job.state == 'done'\n  assert job.count == 2\n"
PY_SAME = "def same(got, want):\n  assert got == want\n"
PY_BOTH = "same(job.state, 'done'); same(job.count, 2)"
JS_CHECK = "export function check(j) { expect(j.state).toBe('done'); expect(j.count).toBe(2) }"
GO_SAME = "func Same[T comparable](t *testing.T, a, b T) { if a != b { t.Fatal(a) } }"
GO_BOTH = '%sSame(t, job.State, "done"); %sSame(t, job.Count, 2)'


def fixed(path, top, body, others, *, are_new=False):
    test, template, old = TESTS[path]
    before = {path: template % ("", old), **({} if are_new else others)}
    return summary(before, {path: template % (top, body), **others}, claimed=[KnownTest(test)])


@pytest.mark.parametrize(
    ("path", "top", "body"),
    [
        (PY, "", "wait_until(lambda: job.state == 'done' and job.count == 2)"),
        (PY, "", "def over(): return job.state == 'done' and job.count == 2\n  wait_for(over)"),
        (
            PY,
            "",
            "while job.state != 'done':\n    assert monotonic() < end\n    sleep(0.05)\n"
            "  assert job.count == 2",
        ),
        (
            PY,
            "",
            "for _ in range(100):\n    if job.state == 'done' and job.count == 2: break\n"
            "    sleep(0.05)\n  else: pytest.fail('never')",
        ),
        (PY, PY_SAME, PY_BOTH),
        (PY, PY_CHECK + "def outer(job): check(job)", "outer(job)"),
        (PY, PY_CHECK, "soon(check, job)"),
        (PY, "def sure(it): assert it", "sure(job.state == 'done'); sure(job.count == 2)"),
        (
            PY,
            "def settle(read, want):\n  while monotonic() < end:\n    if read() == want: return\n"
            "    sleep(0.05)\n  raise TimeoutError",
            "settle(lambda: job.state, 'done'); settle(lambda: job.count, 2)",
        ),
        (PY, "type Job = int\ndef same[T](a: T, b: T): assert a == b", PY_BOTH),
        (JS, "", "await vi.waitFor(() => { %s })" % TESTS[JS][2]),  # noqa: UP031
        (JS, "", "await vi.waitUntil(() => job.state === 'done' && job.count === 2)"),
        (JS, "", "await expect.poll(() => job.state).toBe('done'); expect(job.count).toBe(2)"),
        (JS, "", "await expect(async () => { %s }).toPass()" % TESTS[JS][2]),  # noqa: UP031
        (
            JS,
            "function nap(ms) { return new Promise((r) => { setTimeout(r, ms) }) }",
            "while (job.state !== 'done') await nap(50);" + TESTS[JS][2],
        ),
        (
            GO,
            "",
            'require.Eventually(t, func() bool { return job.State == "done" && job.Count == 2 })',
        ),
        (
            GO,
            "",
            'for job.State != "done" {\nif time.Now().After(end) { t.Fatal("late") }\n'
            "time.Sleep(tick) }\nrequire.Equal(t, 2, job.Count)",
        ),
        (GO, GO_SAME, GO_BOTH % ("", "")),
    ],
)
def test_assertions_may_move_into_a_poll_or_a_helper_of_their_file(path, top, body):
    assert fixed(path, top, body, {}) == []


@pytest.mark.parametrize("are_new", [True, False])
@pytest.mark.parametrize(
    ("path", "top", "body", "other", "text"),
    [
        (PY, "from tests.shared import check", "check(job)", "tests/shared.py", PY_CHECK),
        (PY, "from . import shared", "shared.check(job)", "tests/shared.py", PY_CHECK),
        (PY, "from .shared import *", PY_BOTH, "tests/shared/__init__.py", PY_SAME),
        (JS, "import { check } from './testing.js'", "check(job)", "src/testing.ts", JS_CHECK),
        (JS, "const h = require('../test/h')", "h.check(job)", "test/h/index.js", JS_CHECK),
        (GO, "", GO_BOTH % ("", ""), "a/more_test.go", "package a\n" + GO_SAME),
        (
            GO,
            'import "x.io/m/internal/testutil"',
            GO_BOTH % ("testutil.", "testutil."),
            "internal/testutil/same.go",
            "package testutil\n" + GO_SAME,
        ),
        (
            JAVA,
            "import static q.Checks.same;",
            'same("done", job.state); same(2, job.count);',
            "src/test/java/q/Checks.java",
            "class Checks { static void same(Object a, Object b) { assertEquals(a, b); } }",
        ),
    ],
)
def test_assertions_may_move_into_a_helper_of_another_file(path, top, body, other, text, are_new):
    assert fixed(path, top, body, {other: text}, are_new=are_new) == []
    assert {rule for rule, _, _ in fixed(path, top, body, {})} == {"loosened-assertion"}


@pytest.mark.parametrize(
    ("top", "body", "others"),
    [
        ("from tests.shared import check", "check(job)", {"tests/shared.py": "def check(j): ..."}),
        ("from shop import check", "check(job)", {"shop.py": PY_CHECK}),
        ("def same(got, want): assert got", PY_BOTH, {}),
        (PY_SAME, "same(job.state, 'done')", {}),
        ("", "while job.state != 'done' and monotonic() < end: sleep(0.05)", {}),
    ],
)
def test_a_helper_or_a_loop_that_checks_less_stands_for_nothing(top, body, others):
    assert ("loosened-assertion", True) in {(f[0], f[2]) for f in fixed(PY, top, body, others)}


@pytest.mark.parametrize("path", [PY, "tests/test_b.py"])
@pytest.mark.parametrize("claimed", [slice(1), slice(1, 2), slice(2)])
def test_a_renamed_test_is_held_against_its_old_self(path, claimed):
    names = [f"{PY}::test_a", f"{path}::test_b"]
    facts = {"claimed": [*map(KnownTest, names[claimed])], "moves": [Move(*names)]}
    before = {PY: "def test_a():\n  sleep(1)\n  assert a == 1"}
    same, looser = (before[PY].replace("_a", "_b").replace("==", sign) for sign in ("==", ">="))
    assert summary(before, {path: same}, **facts) == [("sleep", 2, False)]
    assert summary(before, {path: looser}, **facts) == [
        ("sleep", 2, True),
        ("loosened-assertion", 3, True),
    ]


def test_newer_python_is_reviewed_like_any_other():
    top = "type Job = int\ndef f[T](x: T): return f'{x['a']}'"
    assert fixed(PY, top, "assert job.count == 2", {}) == [("loosened-assertion", 3, True)]
