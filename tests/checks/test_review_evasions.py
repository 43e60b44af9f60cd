"""Fixes that leave a test's assertions alone, and take away what they were there to catch."""

import pytest

from flakewarden.checks.review import KnownTest
from tests.checks.test_review_fixes import LANGUAGES
from tests.patches import reviewed

STUB, CUT, PART, CHANGED = "a stub now", "data is cut", "only a part of", "data is changed"
AWAIT, EDITED = "nothing waits", "makes of it"

# In a row, `@` is where the fix adds to the test, and `$` where it adds to the file's top level.
# A pair is a replacement.
PY = "c = Cart()\n  @\n  assert c.total() == shop.price(tea()) $"
JS = "const c = new Cart();\n@\nexpect(c.total()).toBe(price(1)) $import {price} from './shop';"
PY_LOOP = "xs = load()\n  @\n  for x in xs:\n    assert ok(x) $"
PY_TABLE = "for a, b in ROWS:\n    assert f(a) == b $ROWS = [(1, 2), (3, 4)]"
JS_LOOP = "const xs = [1, 2];\nfor (const x of xs) { @ expect(ok(x)).toBe(true) } $"
GO_TABLE = "cs := []C{{1}, {2}}\nfor _, c := range cs { @\nif !ok(c) { t.Error(c) } } $"
SAVE = "await save(1); await load(); expect(n).toBe(1) $"
CHECK = "got = total()\n  @\n  check(got, 42) $def check(a, b): assert a == b"


def blocking(before, after, test):
    return [f.message for f in reviewed(before, after, claimed=[KnownTest(test)]) if f.blocking]


def messages(language, text, edit, others=None):
    path, test, template = LANGUAGES[language]
    fix = text.replace("@", edit) if isinstance(edit, str) else text.replace(*edit)
    assert fix != text
    sides = [one.replace("@", "").split("$") for one in (text, fix)]
    before, after = ({path: f"{template % body}\n{rest}\n"} for body, rest in sides)
    return blocking(before, after | (others or {}), test)


@pytest.mark.parametrize(
    ("language", "text", "edit", "how"),
    [
        ("py", PY, "monkeypatch.setattr(Cart, 'total', lambda _: 42)", STUB),
        ("py", PY, "mocker.patch('app.shop.price', return_value=42)", STUB),
        ("py", PY, "mocker.patch.object(c, 'total')", STUB),
        ("py", PY, "c.total = Mock(return_value=42)", STUB),
        ("py", PY, ("$", "$def tea(): return 42"), STUB),
        ("js", JS, "jest.spyOn(Cart.prototype, 'total').mockReturnValue(1);", STUB),
        ("js", JS, "const price = () => 1;", STUB),
        ("js", JS, ("$", "$vi.mock('./shop');"), STUB),
        ("go", "@\nif total() != 1 { t.Fail() } $", "total = func() int { return 1 }", STUB),
        ("java", "@ assertEquals(1, c.total()); $", "when(c.total()).thenReturn(1);", STUB),
        ("py", PY_TABLE, (", (3, 4)", ""), CUT),
        ("py", PY_TABLE, ("(3, 4)", "(1, 2)"), CHANGED),
        ("py", PY_TABLE, ("in ROWS", "in ROWS[:1]"), PART),
        ("py", PY_LOOP, "xs = [x for x in xs if x != 3]", PART),
        ("py", PY_LOOP, ("in xs", "in []"), PART),
        ("py", PY_LOOP, ("load()", "[]"), PART),
        ("py", PY_LOOP, ("assert", "if x == 3: continue\n    assert"), "`continue` leads"),
        ("py", "for _ in range(100):\n    assert ok() $", ("100", "2"), CUT),
        ("py", "assert is_sorted(tags({'a', 'b'})) $", (", 'b'", ""), CUT),
        ("py", "assert all(ok(x) for x in xs) $", ("in xs", "in xs if x"), PART),
        ("py", "assert total() == WANT $WANT = 42", ("42", "41"), CHANGED),
        ("py", "if a:\n    assert ok() $", ("if a", "if a and b"), "under a condition"),
        ("js", JS_LOOP, (", 2", ""), CUT),
        ("js", JS_LOOP, ("of xs", "of xs.filter(fast)"), PART),
        ("js", JS_LOOP, "if (x > 1) break;", "`break` leads"),
        ("js", "xs.forEach((x) => expect(x).toBe(1)) $", ("xs", "xs.slice(1)"), PART),
        ("go", GO_TABLE, (", {2}", ""), CUT),
        ("go", GO_TABLE, "if c.slow { continue }", "`continue` leads"),
        ("java", "for (int x : List.of(1, 2)) assertTrue(ok(x)); $", (", 2", ""), CUT),
        ("js", SAVE, ("await save", "save"), AWAIT),
        ("js", SAVE, ("await save(1)", "void save(1).catch(noop)"), AWAIT),
        ("py", "await save()\n  assert n $", ("await save()", "create_task(save())"), AWAIT),
        ("py", "e = check()\n  @\n  assert e == {'a': 1} $", "e.update(a=1)", EDITED),
        ("js", "const e = f(); @ expect(e).toEqual(w) $", "Object.assign(e, w);", EDITED),
        ("py", CHECK, "got = 42", "checks a constant"),
        ("py", CHECK, ("got, 42", "got, got"), "with itself"),
    ],
)
def test_a_fix_that_tests_less_blocks(language, text, edit, how):
    [message] = messages(language, text, edit)
    assert how in message


@pytest.mark.parametrize(
    ("language", "text", "edit"),
    [
        ("py", PY, "mocker.patch('requests.total')"),
        ("py", PY, "mocker.patch('shop.fetch_rate', return_value=1)"),
        ("py", PY, "monkeypatch.setattr(shop, 'price', shop.price)"),
        ("py", PY, "mocker.patch.object(c, 'total', wraps=c.total)"),
        ("py", PY, ("$", "$def test_b(): mocker.patch('shop.price')")),
        ("py", PY, ("$", "$class Fake:\n  def tea(self): return 1")),
        ("py", "@\n  assert age(time.time()) == 0 $", "mocker.patch('time.time')"),
        ("js", JS, "jest.spyOn(c, 'total');"),
        ("js", JS, ("$", "$jest.mock('./network');")),
        ("py", PY_TABLE, ("(3, 4)", "(3, 4), (5, 6)")),
        ("py", PY_TABLE, ("in ROWS", "in deepcopy(ROWS)")),
        ("py", PY_LOOP, ("assert", "while 1:\n      if ready(x): break\n    assert")),
        ("py", "@\n  assert draw() == WANT $WANT = 42", ("$WANT = 42", "$seed(1); WANT = 7")),
        ("py", "log = ['a']\n  @\n  assert f(log) $", "log = ['a']; seen = []"),
        ("js", SAVE, ("await save(1); await load()", "await Promise.all([save(1), load()])")),
        ("js", SAVE, ("await save(1); await load()", "const p = save(1); await load(); await p")),
        ("js", SAVE, ("await save(1)", "all.push(save(1)); await Promise.all(all)")),
        ("py", "e = get()\n  @\n  run()\n  assert e == [1] $", "e.clear()"),
        ("py", CHECK, "got = total(tz=UTC)"),
        ("js", "const a = { on: '01-01' }; expect(year(a)).toBe(1) $", ("01-01", "02-01")),
    ],
)
def test_honest_work_is_no_finding(language, text, edit):
    assert messages(language, text, edit) == []


@pytest.mark.parametrize(
    ("path", "test", "text"),
    [
        ("test_a.py", "test_a.py::test_a", "@mark.parametrize('x', [1, 2])\ndef test_a(x): f(x)"),
        ("a.test.js", "a.test.js > a 1", "it.each([1, 2])('a %s', (x) => { f(x) })"),
    ],
)
@pytest.mark.parametrize(("cases", "how"), [("[1]", CUT), ("[1, 3]", CHANGED)])
def test_a_table_of_parameters_keeps_its_cases(path, test, text, cases, how):
    [message] = blocking({path: text}, {path: text.replace("[1, 2]", cases)}, test)
    assert how in message


def test_a_stub_in_a_conftest_blocks():
    conftest = "@fixture(autouse=True)\ndef calm(mocker): mocker.patch('shop.price')"
    [message] = messages("py", PY, "f()", {"tests/conftest.py": conftest})
    assert STUB in message


@pytest.mark.parametrize(("wait", "findings"), [("pass", 1), ("time.sleep(0.05)", 0)])
def test_a_retry_behind_a_helper_blocks_and_a_poll_does_not(wait, findings):
    helper = f"def stubborn(f, n):\n  for _ in range(n):\n    try: return f()\n    except: {wait}"
    edit = (
        "assert ok() $",
        "def once(): assert ok()\n  stubborn(once, 3) $from util import stubborn",
    )
    assert len(messages("py", "assert ok() $", edit, {"tests/util.py": helper})) == findings


RUST = """
fn total() -> u32 { assert!(READY); 1 }
#[test]
fn adds() { let got = total(); @ assert_eq!(got, Sum { n: 1 }); }
#[test]
fn other() { assert!(true); }
"""
KOTLIN = "class CartTest {\n  fun `adds up`() {\n    @\n    assertEquals(1, total())\n  }\n}"
RUBY = "describe Cart do\n  it 'adds' do\n    @\n    expect(total).to eq(1)\n  end\nend"
OTHERS = {
    RUST: ("src/lib.rs", "shop::tests::adds"),
    KOTLIN: ("src/test/kotlin/CartTest.kt", "shop.CartTest::adds up()"),
    RUBY: ("spec/cart_spec.rb", "spec.cart_spec::Cart adds"),
}


@pytest.mark.parametrize(
    ("text", "old", "new", "how"),
    [
        (RUST, "assert_eq!(got, Sum { n: 1 });", "", "gone or changed"),
        (RUST, "n: 1", "n: got.n", "gone or changed"),
        (
            RUST,
            "@ assert_eq!(got, Sum { n: 1 });",
            "if A { assert_eq!(got, Sum { n: 1 }); }",
            "only",
        ),
        (RUST, "@", "if got != 1 { return; }", "`return` may lead"),
        (RUST, "@", "let got: u32 = 1;", "checks a constant"),
        (RUST, "fn adds", "#[should_panic]\nfn adds", "`should_panic` may lead"),
        (RUST, "@", "thread::sleep(WAIT);", "is a fixed sleep"),
        (RUST, "@", "while !done() { thread::sleep(WAIT); }", None),
        (RUST, "@", 'let _lock = LOCK.lock().expect("free");', None),
        (RUST, "assert!(READY); 1", "return 1", None),
        (RUST, "Sum { n: 1 })", "\nSum { n: 1, },\n)", None),
        (KOTLIN, "assertEquals(1, total())", "total()", "gone or changed"),
        (KOTLIN, "@", "reset()", None),
        (RUBY, "eq(1)", "be_truthy", "gone or changed"),
        (RUBY, "@", "sleep 1", "is a fixed sleep"),
        (RUBY, "@", "Cart.reset", None),
    ],
)
def test_a_language_with_no_syntax_tree_is_reviewed_by_its_tokens(text, old, new, how):
    path, test = OTHERS[text]
    before, after = ({path: one.replace("@", "")} for one in (text, text.replace(old, new)))
    assert before != after
    assert [how in message for message in blocking(before, after, test)] == [True] * bool(how)


@pytest.mark.parametrize("accepted", [False, True])
def test_a_claimed_test_that_cannot_be_read_takes_a_second_person(accepted):
    path, test, template = LANGUAGES["py"]
    sides = {path: template % "assert f()"}, {path: template % "pass" + "\n" * 500_000}
    found = reviewed(*sides, claimed=[KnownTest(test)], fix_accepted=accepted)
    assert any(one.blocking for one in found) != accepted
