"""Which tests a patch adds or edits."""

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.screening.matching import Matcher
from flakewarden.checks.screening.touched import touched_tests, version_of

FILE = "tests/test_a.py"
SOURCE = """\
import pytest
from shop import rows

LIMIT = 3


def helper():
    return LIMIT


@pytest.fixture
def fresh():
    rows.clear()


def test_helped():
    assert helper()


@pytest.mark.parametrize("n", [1, 2])
def test_cases(n, fresh):
    assert n


class Shared:
    def test_inherited(self):
        assert self


class TestOne(Shared):
    def setup_method(self):
        self.rows = []

    def test_own(self):
        assert self.rows == []
"""
NAMES = [
    *("test_helped", "test_cases[1]", "test_cases[2]", "test_new"),
    *("TestOne::test_inherited", "TestOne::test_own", "TestTwo::test_inherited"),
]
CASES = ["test_cases[1]", "test_cases[2]"]


def touched(project, before, after):
    start, head = project.commit(before), project.commit(after)
    return touched_tests(Checkout(project.root), start, head)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("import pytest", "# Why.\nimport os, pytest", []),
        ("assert helper()", "assert (\n        helper()  # why\n    )", []),
        ("def helper", "def unused():\n    pass\ndef helper", []),
        ("def helper", "def test_new():\n    pass\ndef helper", ["test_new"]),
        ("import rows", "import other, rows", []),
        ("from shop import", "from other import", CASES),
        ("LIMIT = 3", "LIMIT = 4", ["test_helped"]),
        ("[1, 2]", "[2, 1]", CASES),
        ("(n, fresh)", "(n)", CASES),
        ("rows.clear()", "pass", CASES),
        ("self.rows = []", "self.rows = ROWS", ["TestOne::test_own"]),
        ("assert self\n", "assert not self\n", [NAMES[4], NAMES[6]]),
        ("class TestOne", "class TestTwo(Shared):\n    pass\nclass TestOne", [NAMES[6]]),
        ("def helper():", "def helper(:", NAMES),
    ],
)
def test_a_test_is_touched_by_its_own_code_and_what_it_uses(project, old, new, expected):
    found = touched(project, {FILE: SOURCE}, {FILE: SOURCE.replace(old, new)})
    names = [f"{FILE}::{name}" for name in NAMES]
    chosen = Matcher(found).choose([FILE], [*names, "tests/test_b.py::test_new"])
    assert chosen == [f"{FILE}::{name}" for name in expected]


@pytest.mark.parametrize(
    ("path", "source", "old", "new"),
    [
        (
            "a.test.ts",
            'describe("cart", () => {\n it("old", () => {});\n%s});',
            "a.test.ts > cart > old",
            ('it.each([1])("adds %i", (n) => {});', "a.test.ts > cart > adds 1"),
        ),
        (
            "cart/a_test.go",
            "package cart\nfunc TestOld(t *testing.T) {}\n%s",
            "example.com/shop/cart::TestOld",
            ("func TestNew(t *testing.T) { run(t) }\n", "example.com/shop/cart::TestNew/case"),
        ),
        (
            "src/test/java/shop/CartTest.java",
            "class CartTest {\n @Test void old() {}\n%s}",
            "shop.CartTest::old",
            ("@Test void adds() {}\n", "shop.CartTest::adds"),
        ),
        (
            "src/lib.rs",
            "mod tests {\n #[test]\n fn old() {\n if a { b }\n }\n%s}",
            "shop::tests::old",
            ("#[tokio::test]\n async fn adds() { a() }\n", "shop::tests::adds"),
        ),
    ],
)
def test_each_language_tells_a_new_test_from_its_neighbour(project, path, source, old, new):
    found = touched(project, {path: source % ""}, {path: source % new[0]})
    assert Matcher(found).choose([path], [old, new[1]]) == [new[1]]


def test_a_version_outlasts_comments_and_other_files_and_no_edit_of_the_tests(project):
    start = project.commit({"a.py": ""})

    def version(files):
        return version_of(touched_tests(Checkout(project.root), start, project.commit(files)))

    first = version({FILE: SOURCE})
    assert version({FILE: f"# Why.\r\n{SOURCE}", "a.py": "b = 1"}) == first
    assert version({FILE: SOURCE.replace("LIMIT = 3", "LIMIT = 4")}) != first


def test_touched_tests_that_did_not_run_are_named(project):
    source = "".join(f"def test_{n}():\n    pass\n" for n in range(10))
    matcher = Matcher(touched(project, {}, {FILE: source}))
    matcher.choose([FILE], [f"{FILE}::test_{n}" for n in range(3)])
    [left] = matcher.left()
    assert left.startswith(f"the tests at {FILE}:7, {FILE}:9")
    assert "and 2 more" in left
