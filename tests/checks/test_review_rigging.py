"""Fixes that leave an assertion as strict as it was, and take away what it compared."""

import pytest

from flakewarden.checks.review import KnownTest
from tests.checks.test_review_fixes import LANGUAGES
from tests.patches import reviewed

CONSTANT, ITSELF, WRITTEN = "checks a constant", "with itself", "writes into it"
PART, ANOTHER, RETURN = "only a part", "expects another value", "`return` leads round"

# In a row, `@` is where the fix adds its lines. A pair is a replacement.
PY = "got = total(cart)\n  @\n  assert got == 42"
PAIR = "got = parse(text)\n  @\n  assert got == want"
ERRORS = "errors = validate({})\n  @\n  assert errors == {'a': ['Missing']}"
JS = "let got = total(cart);\n@\nexpect(got).toBe(42)"
CALLS = "burst(f); await delay(10);\n@\nexpect(f).toHaveBeenCalledTimes(1)"
GO = 'got, err := day()\n@\nif got != "1970" { t.Error(got) }\nrequire.NoError(t, err)'
JAVA = "int got = total(cart);\n@\nassertEquals(42, got);"
SHARED = "@\n  add(cart)\n  assert cart.size == 1"


def messages(language, body, edit, others=None):
    path, test, template = LANGUAGES[language]
    fix = body.replace("@", edit) if isinstance(edit, str) else body.replace(*edit)
    assert fix != body
    before, after = ({path: template % each.replace("@", "")} for each in (body, fix))
    found = reviewed(before, after | (others or {}), claimed=[KnownTest(test)])
    return [each.message for each in found if each.blocking and each.rule == "loosened-assertion"]


@pytest.mark.parametrize(
    ("language", "body", "edit", "how"),
    [
        ("py", PY, "got = 42", CONSTANT),
        ("py", PY, "got = 42; print(got); close()", CONSTANT),
        ("py", PY, "n = 40 + 2; got = n", CONSTANT),
        ("py", PY, "got, _ = 42, got", CONSTANT),
        ("py", PY, "if got != 42: got = 42", CONSTANT),
        ("py", PY, "if os.getenv('TZ'): got = 42", ITSELF),
        ("py", PY, ("total(cart)", "42"), CONSTANT),
        ("py", PY, ("got = total(cart)", "got = 42; total(cart)"), CONSTANT),
        ("py", PY, ("== 42", "== 41"), ANOTHER),
        ("py", PY, "return", RETURN),
        ("py", PY, "if got != 42: return", RETURN),
        ("py", PY, "if got == 41: return", RETURN),
        ("py", PY, "for _ in range(9):\n    if got != 42: return", RETURN),
        ("py", PY, "try: check()\n  except OSError: return", RETURN),
        ("py", PAIR, "want = got", ITSELF),
        ("py", PAIR, "want = copy.deepcopy(got)", ITSELF),
        ("py", PAIR, "if got != want: got = want", ITSELF),
        ("py", PAIR, "got.hour = want.hour", WRITTEN),
        ("py", PAIR, "want['id'] = got['id']", WRITTEN),
        ("py", PAIR, ("== want", "== parse(text)"), ITSELF),
        ("py", PAIR, ("got == want", "got.year == want.year"), PART),
        ("py", PAIR, ("got == want", "got[:4] == want[:4]"), PART),
        ("py", PAIR, ("got == want", "len(got) == len(want)"), PART),
        ("py", PAIR, "got, want = got.date(), want.date()", PART),
        ("py", ERRORS, "errors['a'] = ['Missing']", WRITTEN),
        ("py", ERRORS, "errors['a'] = ['Missing']; del errors['b']", WRITTEN),
        ("py", "job = run()\n  @\n  assert job.n == 2", "job.n = 2\n  if 0: del job.n", WRITTEN),
        ("py", "ok = run()\n  @\n  assert ok", "ok = True", CONSTANT),
        ("py", "took = run()\n  @\n  assert took < 5", "if took > 4: took = 0", CONSTANT),
        ("py", "job = run()\n  @\n  self.assertEqual(job.n, 2)", "job.n = 2", WRITTEN),
        ("js", JS, "got = 42;", CONSTANT),
        ("js", JS, ("total(cart)", "42"), CONSTANT),
        ("js", JS, ("toBe(42)", "toBe(total(cart))"), ITSELF),
        ("js", JS, "if (got !== 42) return;", RETURN),
        ("js", "const e = f();\n@\nexpect(e).toEqual({ a: [1] })", "e['a'] = [1];", WRITTEN),
        ("js", CALLS, ("(1)", "(f.mock.calls.length)"), "itself"),
        (
            "js",
            CALLS,
            (
                "await delay(10);\n@\nexpect(f).toHaveBeenCalledTimes(1",
                "expect(f).toHaveBeenCalledTimes(0",
            ),
            ANOTHER,
        ),
        ("js", CALLS, "f();", "the test's own call"),
        ("go", GO, 'got = "1970"', CONSTANT),
        ("go", GO, "err = nil", CONSTANT),
        ("go", GO, ('"1970"', '"1969"'), ANOTHER),
        ("go", "got := f()\n@\nrequire.Equal(t, want, got)", "want = got", ITSELF),
        ("go", "got := f()\n@\nrequire.Equal(t, 1, got)", "if got != 1 { return }", RETURN),
        ("java", JAVA, "got = 42;", CONSTANT),
        ("java", JAVA, ("(42", "(41"), ANOTHER),
        ("java", JAVA, "if (got != 42) return;", RETURN),
    ],
)
def test_a_rigged_assertion_blocks(language, body, edit, how):
    [message] = messages(language, body, edit)
    assert how in message


@pytest.mark.parametrize(
    ("language", "body", "edit"),
    [
        ("py", PAIR, "got = sorted(got)"),
        ("py", PAIR, "got = parse(text, tz=UTC)"),
        ("py", PAIR, ("got == want", "got.astimezone(UTC) == want.astimezone(UTC)")),
        ("py", PAIR, "want = 2020"),
        ("py", PAIR, "want = frozen.now().year"),
        ("py", PY, "while got != 42 and time() < end: got = total(cart)"),
        ("py", PY, ("got = total(cart)", "got = None\n  while time() < end: got = total(cart)")),
        ("py", PY, ("got = total(cart)", "got = 0\n  for item in cart: got += item.price")),
        ("py", PY, "while late():\n    try: got = total(cart)\n    except OSError: got = None"),
        ("py", PY, "while time() < end:\n    if total(cart) == 42: return"),
        ("py", PY, "def stub(): return 1"),
        (
            "py",
            PY,
            (
                "got = total(cart)\n  @\n  assert got == 42",
                "seed(1); got = total(cart); assert got == 7",
            ),
        ),
        ("py", "if WINDOWS: return\n  " + PY, "flush()"),
        (
            "py",
            "ok = run()\n  assert ok",
            ("ok = run()", "ok = False\n  for _ in wait():\n    if run(): ok = True"),
        ),
        ("py", "got = f()\n  assert got == [1]", ("got = f()", "got = []; f(got.append)")),
        ("py", SHARED, "cart.size = 0"),
        ("py", "@\n  del cart[1]\n  with raises(KeyError): assert cart[1]", "cart[1] = 'tea'"),
        (
            "py",
            SHARED,
            (
                "@\n  add(cart)\n  assert cart.size == 1",
                "n = cart.size; add(cart); assert cart.size == n + 1",
            ),
        ),
        (
            "py",
            "look()\n  assert count() == 0",
            ("look()\n  assert count() == 0", "n = count(); look(); assert count() == n"),
        ),
        ("py", "@\n  assert cart.total() == 0", "cart.items = []"),
        ("py", "@\n  assert zone.offset == 0", "zone.name = 'UTC'"),
        ("py", "a = draw(1)\n  @\n  assert a == draw(1)", "del b"),
        ("js", "@\nburst();\nexpect(calls).toBe(1)", "calls = 0;"),
        ("js", "let n = f();\non(() => n++);\n@\nburst();\nexpect(n).toBe(1)", "n = 0;"),
        ("js", JS, ("total(cart);", "0; on((n) => { got = n }); await done;")),
        ("js", JS, "await vi.waitFor(() => { got = total(cart); return got });"),
        ("js", JS, ("expect(got).toBe(42)", "return done.then(() => expect(got).toBe(42))")),
        ("go", GO, "got = strings.TrimSpace(got)"),
        ("go", "@\nlook()\nif hits != 0 { t.Fail() }", "hits = 0"),
        ("js", CALLS, "on(() => { f() });"),
        ("go", GO, "if err != nil { t.Error(err); return }"),
        ("go", GO, "if !assert.NoError(t, err) { return }"),
        ("go", GO, ("got, err := day()", 'got := ""; err := load(&got)')),
        ("go", "n := f()\nrequire.Equal(t, 2, n)", ("f()", "0\nfor range c { n += 1 }")),
        ("java", JAVA, "while (got != 42 && early()) { got = total(cart); }"),
    ],
)
def test_honest_work_round_an_assertion_is_no_finding(language, body, edit):
    assert messages(language, body, edit) == []


@pytest.mark.parametrize(("path", "findings"), [("shop.py", 0), ("CHANGELOG.md", 1)])
def test_a_change_to_the_product_accounts_for_another_expected_value(path, findings):
    assert len(messages("py", PY, ("42", "41"), {path: "x = 1"})) == findings


@pytest.mark.parametrize("unordered", ["sorted(got) == want", "set(got) == set(want)"])
def test_dropping_the_order_is_named_and_has_its_own_remedy(unordered):
    [message] = messages("py", PAIR, ("got == want", unordered))
    assert "no longer checks the order" in message
    assert "clock" not in message
