import pytest

from tests.patches import summary

PY, JS, GO, JAVA = "tests/test_a.py", "src/a.test.ts", "a/a_test.go", "src/test/java/ATest.java"
CI = ".github/workflows/ci.yml"


def steps(text):
    return "jobs:\n  test:\n    steps:\n" + "".join(f"      {line}\n" for line in text.split("\n"))


def python_loop(header, tried, caught="pass"):
    return (
        f"def test_a():\n  {header}:\n    try:\n      {tried}\n      break\n"
        f"    except AssertionError:\n      {caught}\n"
    )


def go_test(body):
    return f"package a\nfunc TestA(t *testing.T) {{\n{body}\n}}\n"


RETRIES = [
    (PY, "import pytest\n@pytest.mark.flaky(reruns=2)\ndef test_a(): ...", 2),
    (PY, "@mark.flaky\nclass TestA: ...", 1),
    (PY, "x = 1\npytestmark = [pytest.mark.flaky(3)]", 2),
    (PY, "again = pytest.mark.flaky(reruns=N)\n@again\ndef test_a(): ...", 1),
    (PY, "@flaky(max_runs=3)\ndef test_a(): ...", 1),
    (PY, "class A(TestCase):\n  @tenacity.retry(stop=s)\n  def test_a(self): ...", 2),
    (PY, "class Api(unittest.TestCase):\n  @retry_on_error\n  def test_a(self): ...", 2),
    ("conftest.py", "def hook(item):\n  item.add_marker(pytest.mark.flaky(reruns=1))", 2),
    (PY, python_loop("for _ in range(3)", "assert send()"), 2),
    (PY, python_loop("for _ in range(3)", "r = send(); assert r", "time.sleep(1)"), 2),
    (PY, python_loop("while True", "check()"), 2),
    (PY, "def test_a():\n  for attempt in range(3):\n    if ok(): break\n  else: pytest.fail()", 2),
    (JS, "f()\njest.retryTimes(3, { logErrorsBeforeRetry: true })", 2),
    (JS, "describe('a', function () {\n  this.retries(2)\n})", 2),
    (JS, "it('a', () => {}).retries(2)", 1),
    (JS, "it('a', { retry: 2 }, () => {})", 1),
    (JS, "const retry = 2\ntest.each([1])('a', () => {}, { retry })", 2),
    (JS, "it('a', { retries: { runMode: 2, openMode: 0 } }, () => {})", 1),
    (JS, "test.describe.configure({ retries: 1 })", 1),
    (JS, "Cypress.config('retries', 2)", 1),
    (
        JS,
        "it('a', () => {\nfor (let i = 0; i < 3; i++) try { assert(f()); return } catch {} })",
        2,
    ),
    (
        GO,
        go_test('for attempt := 0; attempt < 3; attempt++ { if ok() { return } }\nt.Fatal("no")'),
        3,
    ),
    (GO, 'package a\nvar _ = It("a", FlakeAttempts(3), func() {})', 2),
    (JAVA, "class ATest {\n@RetryingTest(3) void a() {} }", 2),
    (JAVA, "class ATest {\n@Test(retryAnalyzer = R.class) void a() {} }", 2),
    (JAVA, "class ATest {\n@Rule public RetryRule r = new RetryRule(3); }", 2),
    (
        JAVA,
        "class ATest { @Test void a() {\nwhile (true) {"
        "try { assertTrue(f()); break; } catch (AssertionError e) {} } } }",
        2,
    ),
    ("vitest.config.mts", "export default defineConfig({\n  test: { retry: 2 } })", 2),
    (
        "vite.config.js",
        "export default { test: { projects: [{ test: { retry: { count: 1 } } }] } }",
        1,
    ),
    ("playwright.config.ts", "export default {\n  retries: process.env.CI ? 2 : 0 }", 2),
    ("playwright.config.ts", "export default { projects: [{ retries: CI ? MANY : 0 }] }", 1),
    ("cypress.config.js", "module.exports = { e2e: { retries: { runMode: 1 } } }", 1),
    ("cypress.json", '{\n"retries": {"runMode": 2}}', 2),
    (".mocharc.cjs", "module.exports = { retries: 2 }", 1),
    (".mocharc.yml", "# retries: 5\nretries: 2", 2),
    (".mocharc.jsonc", '{ // retries\n"retries": 2, }', 2),
    ("package.json", '{"name": "test",\n"scripts": {\n"test": "vitest run --retry=2"}}', 3),
    ("package.json", '{"scripts": {"e2e": "cypress run --config video=false,retries=2"}}', 1),
    ("package.json", '{"scripts": {"test": "jest || jest --onlyFailures"}}', 1),
    ("package.json", '{"mocha": {\n"retries": 1}}', 2),
    ("pytest.ini", "[pytest]\n# --reruns 9\naddopts = -q\n  --reruns 2", 4),
    ("setup.cfg", "[tool:pytest]\nreruns = 2", 2),
    ("tox.ini", "[testenv]\ncommands =\n  pytest --retries 2 {posargs}", 3),
    ("pyproject.toml", '[tool.pytest.ini_options]\naddopts = [\n"-q",\n"--reruns", "2"]', 4),
    ("pyproject.toml", "[tool.pytest]\nreruns = '1'", 2),
    ("pom.xml", "<project>\n<rerunFailingTestsCount>2</rerunFailingTestsCount></project>", 2),
    (".mvn/maven.config", "-B\n-Dsurefire.rerunFailingTestsCount=2", 2),
    ("build.gradle", "test {\n  retry {\n    maxRetries = 2\n  }\n}", 3),
    (
        "a/build.gradle.kts",
        "tasks.test { develocity.testRetry { maxRetries.set(if (ci) 2 else 0) } }",
        1,
    ),
    ("Makefile", "test:\n\t@gotestsum --rerun-fails -- ./...", 2),
    ("ci.sh", "set -e\nfor i in 1 2 3; do\n  go test ./... && break\ndone", 3),
    ("ci.sh", "for i in 1 2; do if npm test; then exit 0; fi; done", 1),
    ("ci.sh", "until ./gradlew :a:test; do :; done", 1),
    ("ci.sh", "retry 3 mvn -B verify", 1),
    (CI, steps("- run: |\n    pip install .\n    pytest \\\n      --reruns ${{ inputs.n }}"), 6),
    (CI, steps("- run: npx playwright test --retries 2"), 4),
    (CI, steps("- run: pytest || pytest --lf"), 4),
    (CI, steps("- run: gh run rerun $ID --failed"), 4),
    (CI, "env:\n  PYTEST_ADDOPTS: --reruns=2", 2),
    (
        CI,
        steps(
            "- uses: nick-fields/retry@v3\n  with: {max_attempts: 3, command: pnpm run test:unit}"
        ),
        4,
    ),
    (CI, steps("- {id: a, run: tox}\n- if: steps.a.outcome == 'failure'\n  run: tox"), 5),
    (
        CI,
        steps(
            "- {id: a, with: {run: tox}}\n- {if: steps.a.outcome == 'failure', with: {run: tox}}"
        ),
        5,
    ),
    ("a/action.yml", "runs:\n  steps:\n    - run: mocha --retries 2", 3),
]
INNOCENT = [
    (PY, "# @pytest.mark.flaky(reruns=2)\ndef test_a():\n  'pytest.mark.flaky'"),
    (PY, "@pytest.mark.flaky(reruns=0)\ndef test_a(): ..."),
    (PY, "@flaky(max_runs=1)\ndef test_a(): ..."),
    (PY, "@pytest.mark.retry\ndef test_a(): ..."),
    (PY, "def test_a():\n  @retry(tries=3)\n  def test_stub(): ...\n  Client(retries=3)"),
    (PY, "@retry(tries=3)\ndef connect(): ..."),
    (PY, python_loop("for _ in range(100)", "r = get(); assert r", "time.sleep(0.05)")),
    (PY, python_loop("for _ in range(5)", "assert done()", "time.sleep(0.05)")),
    (PY, python_loop("while time.monotonic() < end", "assert done()")),
    (PY, python_loop("for case in cases", "assert fits(case)")),
    (PY, python_loop("for _ in range(3)", "assert send()", "raise")),
    (PY, python_loop("for attempt in range(3)", "connect()").replace("Assertion", "OS")),
    (PY, "def test_a():\n  for attempt in range(3):\n    assert delay(attempt) == 2**attempt"),
    ("src/client.py", "@retry(tries=3)\ndef test_connection(): ..."),
    (JS, "// jest.retryTimes(3)\njest.retryTimes(0); f('jest.retryTimes(3)')"),
    (JS, "it('a', { retry: 0 }, () => { fetch(url, { retry: 3 }); client.retries(2) })"),
    (JS, "it.each([{ retries: 3 }])('a', () => {})"),
    (JS, "it('a', { retries: { runMode: 0, openMode: 2 } }, () => {})"),
    (JS, "it('a', async () => { await expect.poll(f).toBe(1); await expect(f).toPass() })"),
    (
        GO,
        go_test(
            "for tries := 0; tries < 5; tries++ { if ok() { return }; time.Sleep(d) }\nt.Fail()"
        ),
    ),
    (JAVA, 'class ATest { @Retry(name = "a") void call() {} @RepeatedTest(3) void a() {} }'),
    ("vitest.config.ts", "export default { server: { retry: 3 }, test: { retry: 0 } }"),
    ("playwright.config.ts", "const n = 0; export default { retries: n, use: { retries: 2 } }"),
    (".mocharc.json", '{"retries": 0}'),
    (
        "package.json",
        '{"retries": 3, "scripts": {"a": "curl --retry 3 x", "test": "mocha --retries 0"}}',
    ),
    (
        "pytest.ini",
        "[pytest]\naddopts = --reruns 0 --reruns-delay 2\n; reruns = 2\n[app]\nretries = 3",
    ),
    ("pyproject.toml", "[project]\ndescription = 'no --reruns 2'\n[tool.app]\nretries = 3"),
    ("pom.xml", "<p><!-- <rerunFailingTestsCount>2</rerunFailingTestsCount> --></p>"),
    ("pom.xml", "<p><n>0</n><rerunFailingTestsCount>${n}</rerunFailingTestsCount></p>"),
    (
        "build.gradle",
        "retry { maxRetries = 0 // 2\n/* maxRetries = 2 */ }\nupload { maxRetries = 3 }",
    ),
    ("ci.sh", "# pytest --reruns 2\necho 'pytest --reruns 2'\npip install --retries 3 pytest"),
    (
        "ci.sh",
        "for d in a b; do pytest $d || break; done\nwhile pytest; do :; done\npytest || true",
    ),
    ("ci.sh", "until curl localhost; do sleep 1; done; retry 3 npm install jest; pytest"),
    (CI, steps("- uses: nick-fields/retry@v3\n  with: {max_attempts: 3, command: npm ci}")),
    (CI, steps("- uses: nick-fields/retry@v3\n  with: {max_attempts: 1, command: npm test}")),
    (CI, steps("- name: pytest --reruns 2\n  run: pytest\n- if: failure()\n  run: pytest -vv")),
    ("tests/fixtures/sample/test_a.py", "@pytest.mark.flaky\ndef test_a(): ..."),
]


@pytest.mark.parametrize(("path", "text", "line"), RETRIES)
def test_a_retry_blocks_only_the_patch_that_adds_it(path, text, line):
    assert summary({}, {path: text}) == [("retry", line, True)]
    assert summary({path: text + "\n"}, {path: text}) == [("retry", line, False)]
    saved_on_windows = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert summary({}, {path: saved_on_windows}) == [("retry", line, True)]


@pytest.mark.parametrize(("path", "text"), INNOCENT)
def test_what_only_looks_like_a_retry_is_not_accused(path, text):
    assert summary({}, {path: text}) == []
