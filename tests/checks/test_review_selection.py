import json

import pytest

from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.review import KnownTest, PatchFacts, review
from flakewarden.checks.review.selection.patterns import search
from tests.patches import TwoTrees, reviewed, summary

PY = KnownTest("tests/api/test_a.py::TestA::test_sum[1]")
JS = KnownTest("src/a.test.js > cart > adds")
PW = KnownTest("[firefox] › e2e/a.spec.ts › cart › adds")
GO = KnownTest("x.io/m/a::TestSum/one")
RS = KnownTest("shop::cart::tests::adds")
JAVA = KnownTest("p.CartTest::adds()", "src/test/java/p/CartTest.java")

PY_FILE = "class TestA:\n  @pytest.mark.slow\n  def test_sum(self): ...\n"
JS_FILE = "%s('cart', () => {\n  it('adds', f)\n  %s('other', f)\n})\n%s('last', f)"
GO_FILE = "package a\nfunc TestSum(t *testing.T) {}\n"
TREE = {
    "tests/api/test_a.py": PY_FILE,
    "src/a.test.js": JS_FILE % ("describe", "it", "it"),
    "a/a_test.go": GO_FILE,
    JAVA.file: 'class CartTest { @Tag("slow") @Test void adds() {} }',
}
WORKFLOW = ".github/workflows/ci.yml"
SUREFIRE = (
    "<project><plugin><artifactId>maven-surefire-plugin</artifactId>\n"
    "<configuration>%s</configuration></plugin></project>"
)


def steps(*commands):
    return "jobs:\n  test:\n    steps:\n" + "".join(f"    - run: {each}\n" for each in commands)


def scripts(*commands):
    return json.dumps({"scripts": {f"test{n}": each for n, each in enumerate(commands)}})


def blocks(before, after, test):
    return [f.blocking for f in reviewed(TREE | before, TREE | after, suspects=[test])]


def holds_only_for_an_unowned_or_claimed_test(before, after, test):
    sides = TREE | before, TREE | after
    [finding] = reviewed(*sides, suspects=[test])
    assert (finding.rule, finding.blocking, [finding.path]) == ("skip", True, [*after])
    assert test.id in finding.message
    assert reviewed(*sides, claimed=[test], leased=[test.id]) == [finding]
    assert reviewed(*sides, suspects=[test], leased=[test.id]) == []
    assert reviewed(*sides) == []
    assert blocks({path: text + "\n" for path, text in after.items()}, after, test) == []


COMMANDS = [
    # The test, the command, flags that leave it out, and flags that leave others out.
    (PY, "pytest", "--deselect tests/api/test_a.py::TestA", "--deselect tests/api/test_a.py::B"),
    (PY, "python -m pytest", "--ignore=tests/api", "--ignore=tests/ap"),
    (PY, "uv run pytest", "--ignore-glob='*_a.py'", "--ignore-glob='*_b.py'"),
    (PY, "pytest", '-k "not (SUM or x)"', '-k "not x and not z"'),
    (PY, "pytest", "-k other", "-k $WHICH"),
    (PY, "tox -e py --", '-m "not slow"', '-m "not network"'),
    (PY, "pytest tests", "--ignore tests/api/test_a.py", "--cov src/ --junitxml out/a.xml"),
    (JS, "jest", "--testPathIgnorePatterns x a.test", "--testPathIgnorePatterns b.test"),
    (JS, "jest", "-t '^(?!.*adds)'", "-t '^(?!.*other)'"),
    (JS, "vitest run", "--exclude '**/a.test.{js,ts}'", "--exclude 'e2e/**'"),
    (JS, "mocha", "--ignore src/a.test.js", "--ignore src/b.test.js"),
    (JS, "npm test --", "--grep 'cart adds' --invert", "--grep 'cart adds'"),
    (JS, "mocha", "--fgrep adds -i", "--fgrep other -i"),
    (PW, "npx playwright test", "--grep-invert adds", "--grep-invert @slow"),
    (GO, "go test ./...", "-skip 'TestX|TestSum'", "-skip TestSum/two"),
    (GO, "gotestsum --", "-run=TestOther", "-run=TestSum/one/deeper"),
    (RS, "cargo nextest run", "-E 'not test(adds)'", "-E 'not test(=adds)'"),
    (RS, "cargo nextest run", "-E 'all() - test(/^cart::.*s$/)'", "-E 'not kind(bench)'"),
    (RS, "cargo test --", "--skip tests::adds", "--skip other"),
    (JAVA, "./mvnw verify", "'-Dtest=!CartTest#add*'", "'-Dtest=!CartTest#other'"),
    (JAVA, "mvn test", "-DexcludedGroups=slow", "-DexcludedGroups=db"),
]


@pytest.mark.parametrize(("test", "command", "hiding", "harmless"), COMMANDS)
def test_a_flag_that_leaves_a_test_out(test, command, hiding, harmless):
    for path, text in ((WORKFLOW, steps), ("package.json", scripts), ("ci.sh", str)):
        before = {path: text(command)}
        holds_only_for_an_unowned_or_claimed_test(before, {path: text(f"{command} {hiding}")}, test)
        assert blocks(before, {path: text(f"{command} {harmless}")}, test) == []


@pytest.mark.parametrize(
    ("test", "path", "template", "hiding", "harmless"),
    [
        (PY, "pytest.ini", "[pytest]\naddopts = -q\n  -k 'not %s'", "sum", "other"),
        (PY, "setup.cfg", "[tool:pytest]\nnorecursedirs = .* %s", "api", "build"),
        (PY, "pyproject.toml", "[tool.pytest]\naddopts = ['-m', 'not %s']", "slow", "db"),
        (PY, "tox.ini", "[testenv]\nsetenv = PYTEST_ADDOPTS=--ignore=%s", "tests", "docs"),
        (PY, WORKFLOW, "env:\n  PYTEST_ADDOPTS: -k 'not %s'", "sum", "other"),
        (PY, "tests/conftest.py", "collect_ignore = ['%s']", "api/test_a.py", "test_a.py"),
        (PY, "conftest.py", "if CI: collect_ignore_glob.append('%s')", "*_a.py", "*_b.py"),
        (
            PY,
            "conftest.py",
            "def pytest_collection_modifyitems(items):\n"
            "  items[:] = [i for i in items if i.originalname != '%s']",
            "test_sum",
            "test_other",
        ),
        (PY, "tests/api/test_a.py", PY_FILE + "__test__ = %s", "False", "True"),
        (PY, "tests/api/test_a.py", PY_FILE + "%s.__test__ = False", "TestA.test_sum", "Base"),
        (PY, "tests/api/test_a.py", PY_FILE + "%s  __test__ = False", "", "class Base:\n"),
        (JS, "src/a.test.js", JS_FILE % ("describe", "%s", "it"), "it.only", "it"),
        (JS, "src/a.test.js", JS_FILE % ("%s", "it", "fit"), "describe", "fdescribe"),
        (JS, "src/a.test.js", JS_FILE % ("describe.only", "%s", "it"), "test.only", "it"),
        (
            PW,
            "e2e/b.spec.ts",
            "import {test} from '%s'\ntest.only('b', f)",
            "@playwright/test",
            "x",
        ),
        (JS, "jest.config.js", "x = {testPathIgnorePatterns: ['<rootDir>/%s']}", "src/a", "a"),
        (JS, "jest.config.json", '{"testMatch": ["**/*.test.js", "!**/%s.*"]}', "a", "b"),
        (JS, "package.json", '{"jest": {"testPathIgnorePatterns": ["/%s/"]}}', "src", "dist"),
        (JS, "vitest.config.ts", "f({test: {exclude: [...usual, '%s/**']}})", "src", "e2e"),
        (
            JS,
            "vite.config.ts",
            "f({test: %s})",
            "{exclude: ['src']}",
            "{coverage: {exclude: ['src']}}",
        ),
        (JS, ".mocharc.yml", "grep: %s\ninvert: true", "adds", "other"),
        (JS, ".mocharc.json", '{"ignore": ["src/%s.test.js"]}', "a", "b"),
        (PW, "playwright.config.ts", "f({testIgnore: %s})", "/A\\.spec/i", "'*.test.js'"),
        (PW, "playwright.config.ts", "f({grepInvert: [/%s/]})", "firefox.*adds", "webkit"),
        (GO, "a/a_test.go", "//go:build %s\n\n" + GO_FILE, "flaky", "go1.25"),
        (GO, "a/a_test.go", "//go:build %s\n\n" + GO_FILE, "!race", "!js && !plan9"),
        (RS, ".config/nextest.toml", "[profile.ci]\ndefault-filter = 'not test(%s)'", "adds", "x"),
        (
            JAVA,
            "pom.xml",
            SUREFIRE % "<excludes><exclude>**/%s.java</exclude></excludes>",
            "Cart*",
            "*IT",
        ),
        (JAVA, ".mvn/maven.config", "-Dtest=!%s", "p.CartTest", "q.CartTest"),
    ],
)
def test_a_setting_that_leaves_a_test_out(test, path, template, hiding, harmless):
    holds_only_for_an_unowned_or_claimed_test({}, {path: template % hiding}, test)
    assert blocks({}, {path: template % harmless}, test) == []


PROJECTS = "f({projects: [{name: 'firefox', %s}, {name: 'webkit', %s}]})"
IGNORED = "testIgnore: 'a.spec.ts'"


@pytest.mark.parametrize(
    ("test", "path", "before", "after", "blocking"),
    [
        (PY, WORKFLOW, steps("pytest tests"), steps("pytest tests/unit"), [True]),
        (PY, WORKFLOW, steps("pytest"), steps("pytest -m 'not slow'", "pytest -m slow"), []),
        (PY, WORKFLOW, steps("pytest"), steps("pytest -k 'not sum'", "pytest tests/b"), [True]),
        (PY, WORKFLOW, steps("pytest"), steps("pytest", "pytest --ignore tests/api"), []),
        (PY, WORKFLOW, steps("pytest"), steps("pytest", "echo pytest -k x"), []),
        (PY, "pytest.ini", "[pytest]\ntestpaths = tests", "[pytest]\ntestpaths = tests/b", [True]),
        (PY, "tox.ini", "[a]\ncommands = pytest", "[a]\ncommands = pytest -k x", [True]),
        (JS, "package.json", scripts("jest"), scripts("jest", "jest -t fast"), []),
        (JS, "vitest.unit.config.ts", "", "f({test: {exclude: ['src']}})", []),
        (JS, "b/vitest.config.ts", "", "f({test: {exclude: ['src']}})", []),
        (JS, "playwright.config.ts", "", "f({testIgnore: '*.test.js'})", []),
        (JS, "src/b.test.js", "", "it.only('b', f)", []),
        (PW, "vitest.config.ts", "", "f({test: {exclude: ['e2e']}})", []),
        (PW, "playwright.config.ts", PROJECTS % ("", ""), PROJECTS % (IGNORED, ""), [True]),
        (PW, "playwright.config.ts", PROJECTS % ("", ""), PROJECTS % ("", IGNORED), []),
        (GO, "a/a_test.go", "//go:build linux\n" + GO_FILE, "//go:build unix\n" + GO_FILE, []),
        (GO, "a/a_test.go", "package a", "//go:build e2e\n" + GO_FILE, []),
        (GO, "Makefile", "a:\n\tgo test ./b", "a:\n\tgo test ./b -skip TestSum", []),
    ],
)
def test_only_what_ran_before_and_runs_less_now_blocks(test, path, before, after, blocking):
    assert blocks({path: before}, {path: after}, test) == blocking


def test_a_test_may_move_to_a_job_that_asks_for_it():
    setting = {"pytest.ini": "[pytest]\naddopts = -m 'not slow'"}
    before = {WORKFLOW: steps("pytest")}
    assert blocks(before, before | setting, PY) == [True]
    assert blocks(before, {WORKFLOW: steps("pytest", "pytest -m slow"), **setting}, PY) == []


def test_a_setting_may_move_to_another_file():
    ini, toml = "[pytest]\nnorecursedirs = api", "[tool.pytest]\nnorecursedirs = ['api']"
    assert blocks({"pytest.ini": ini}, {"pyproject.toml": toml}, PY) == []


def test_a_test_that_is_moved_need_not_run_under_its_old_name():
    sides = {"ci.sh": "pytest tests/api"}, {"ci.sh": "pytest tests/web"}
    assert summary(*sides, suspects=[PY], moves=[Move("tests/api/", "tests/web/")]) == []


def test_the_finding_is_on_the_flags_line():
    after = {"ci.sh": "set -e\npytest -q \\\n  --ignore tests/api"}
    assert summary({"ci.sh": "pytest"}, after, suspects=[PY]) == [("skip", 3, True)]


def test_a_tests_own_file_is_read_only_for_its_markers():
    git = TwoTrees(TREE, TREE | {"pytest.ini": "[pytest]\naddopts = --ignore docs"})
    review(git, "base", "head", PatchFacts(suspects=[PY, JS, GO]))
    assert git.read == [b"[pytest]\naddopts = --ignore docs"]


def test_a_pattern_cannot_stall_the_review():
    assert search("^(a+)+$", "a" * 200 + "b") is False
    assert search("(unclosed", "a") is None
