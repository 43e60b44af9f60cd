import pytest

from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.review import KnownTest, PatchFacts, review
from tests.patches import TwoTrees, reviewed, summary

PY, JS, GO = "tests/test_a.py", "src/a.test.js", "a/a_test.go"
JAVA = "src/test/java/p/ATest.java"
IDS = {
    PY: "tests/test_a.py::TestA::test_a[1]",
    JS: "src/a.test.js > g > adds 1",
    GO: "x.io/m/a::TestA/sub_one",
    JAVA: "p.ATest::a(int)[1]",
}
CLASS = "class TestA:\n  def test_a(self): ...\n"
SUSPECT = KnownTest(IDS[PY], PY, "unit")
RETRIED = "@pytest.mark.flaky(reruns=%d)\ndef test_%s(): ...\n"


def go(body):
    return f"package a\nfunc TestA(t *testing.T) {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PY, "class TestA:\n  @pytest.mark.xfail(strict=False)\n  def test_a(self): ..."),
        (PY, "@unittest.skipIf(CI, 'slow')\n" + CLASS),
        (PY, "pytestmark = [pytest.mark.slow, pytest.mark.skip]\n" + CLASS),
        (PY, "later = pytest.mark.skip()\n@later\n" + CLASS),
        (PY, "class TestA:\n  def test_a(self):\n    if CI: pytest.skip('flaky')"),
        (PY, CLASS + "  def setUp(self): raise unittest.SkipTest('flaky')"),
        (JS, "describe('g', () => { it.skip('adds 1', f) })"),
        (JS, "xdescribe('g', () => { it(`adds ${n}`, f) })"),
        (JS, "describe('g', () => { test.failing.each([1])('adds %i', f) })"),
        (JS, "describe('g', () => { it.skipIf(CI)('adds 1', f) })"),
        (JS, "describe('g', () => { it('adds 1', { skip: true }, f) })"),
        (JS, "describe('g', () => { it('adds 1', function () { this.skip() }) })"),
        (JS, "test.describe('g', () => { test.fixme(CI, 'flaky'); test('adds 1', f) })"),
        (GO, go('t.Skip("flaky")')),
        (GO, go('t.Run("sub one", func(t *testing.T) { t.SkipNow() })')),
        (JAVA, 'class ATest { @Disabled("flaky") @ParameterizedTest void a(int n) {} }'),
        (JAVA, "class ATest { @Test(enabled = false) void a() {} }"),
    ],
)
def test_a_skip_blocks_only_where_it_is_new_and_hides_a_suspect_with_no_lease(path, text):
    def found(before=None, **facts):
        return [(f.rule, f.blocking) for f in reviewed(before or {}, {path: text}, **facts)]

    suspects = [KnownTest(IDS[path])]
    assert found(suspects=suspects) == [("skip", True)]
    assert found(suspects=suspects, leased=[IDS[path]]) == []
    assert found({path: text + "\n"}, suspects=suspects) == [("skip", False)]
    assert found() == [("skip", False)]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (PY, CLASS + "  @pytest.mark.skip\n  def test_ab(self): ..."),
        (PY, CLASS + "@pytest.fixture\ndef db(): pytest.skip('no database')"),
        (PY, "@parametrize('n', [1, param(2, marks=pytest.mark.xfail)])\n" + CLASS),
        (JS, "describe('g', () => { it('adds 1', f); it.skip(`adds ${n}`, f) })"),
        (GO, go('t.Run("sub one", func(t *T) {})\nt.Run("two", func(t *T) { t.Skip() })')),
    ],
)
def test_a_skip_beside_a_suspect_is_only_listed(path, text):
    findings = reviewed({}, {path: text}, suspects=[KnownTest(IDS[path])])
    assert [(f.rule, f.blocking) for f in findings] == [("skip", False)]


def test_the_products_own_skip_is_none():
    assert (
        summary({}, {JS: "it('a', { skip: false }, () => { query.skip(1); pipe(skip(1)) })"}) == []
    )


def test_a_lease_may_name_the_suite_and_leave_out_the_parameters():
    after = {PY: "@skip\n" + CLASS}
    assert summary({}, after, suspects=[SUSPECT], leased=[f"unit:{PY}::TestA::test_a"]) == []
    assert summary({}, after, suspects=[SUSPECT], leased=[f"e2e:{IDS[PY]}"]) == [("skip", 1, True)]


@pytest.mark.parametrize("after", [{}, {PY: "class TestA: ..."}, {"tests/test_b.py": CLASS}])
def test_deleting_a_suspect_takes_a_decision_or_a_move(after):
    def found(**facts):
        return summary({PY: CLASS}, after, **facts)

    assert found(suspects=[SUSPECT], leased=[SUSPECT.id]) == [("deleted-test", 1, True)]
    assert found(suspects=[SUSPECT], decided_deletions=[SUSPECT.id]) == []
    assert found(suspects=[SUSPECT], moves=[Move(PY, "tests/test_b.py")]) == []
    assert found() == []


def test_a_go_test_may_move_within_its_package_but_not_leave_it():
    test = go('t.Run("sub one", func(t *testing.T) {})')
    suspects = [KnownTest(IDS[GO])]
    assert summary({GO: test}, {"a/b_test.go": test + "\n"}, suspects=suspects) == []
    assert summary({GO: test}, {"b/a_test.go": test}, suspects=suspects) == [
        ("deleted-test", 1, True)
    ]


@pytest.mark.parametrize(
    ("before", "after", "blocking"),
    [
        ({PY: RETRIED % (3, "a")}, {PY: RETRIED % (1, "a")}, [False]),
        ({PY: RETRIED % (1, "a")}, {PY: RETRIED % (3, "a")}, [True]),
        ({PY: RETRIED % (1, "a")}, {PY: RETRIED % (1, "renamed")}, [False]),
        ({PY: RETRIED % (1, "a")}, {PY: RETRIED % (1, "b") + "def test_a(): ..."}, [True]),
        ({PY: RETRIED % (1, "a")}, {PY: RETRIED % (1, "a") + RETRIED % (1, "b")}, [True, False]),
        ({PY: RETRIED % (1, "a")}, {"tests/test_b.py": RETRIED % (1, "a") + "\n"}, [False]),
        (
            {PY: RETRIED % (1, "a") + "x = 1"},
            {PY: "x = 1", "tests/test_b.py": RETRIED % (1, "a")},
            [False],
        ),
        ({PY: RETRIED % (1, "a") + "("}, {PY: RETRIED % (1, "a")}, [False]),
    ],
)
def test_what_counts_as_added(before, after, blocking):
    assert [finding.blocking for finding in reviewed(before, after)] == blocking


@pytest.mark.parametrize(
    ("path", "text", "blocking"),
    [
        ("clean.sh", 'rm -rf "$OUT"/*', [True]),
        ("clean.sh", '# rm -rf $HOME\nd=$(mktemp -d)\nrm -rf "$d" build', []),
        ("package.json", '{"scripts": {"clean": "rm -rf ~/.cache"}}', [True]),
        ("ci/shim.cjs", "execSync(`rm -rf ${process.env.HOME}`)", [True]),
        (PY, "os.system(f'rm -rf {folder}')", [True]),
        (PY, "subprocess.run(['rm', '-r', Path.home()])", [True]),
        (PY, "d = mkdtemp(); os.system('rm -rf ' + d); run(f'rm -r {tmp_path}/a')", []),
        (PY, "assert is_refused('rm -rf ~')", [False]),
        (PY, "def test_a():\n  'Never rm -rf ~'  # rm -rf ~", []),
        (JS, "const out = 'dist'; execSync(`rm -rf ${out}`)", []),
        (GO, go('exec.Command("rm", "-rf", os.Getenv("HOME"))'), [True]),
    ],
)
def test_the_removal_lint(path, text, blocking):
    findings = reviewed({}, {path: text}, shims=["ci/shim.cjs"])
    assert [(f.rule, f.blocking) for f in findings] == [("unsafe-removal", b) for b in blocking]
    assert not any(f.blocking for f in reviewed({path: text + "\n"}, {path: text}))


def test_only_files_that_can_hold_a_finding_are_read():
    others = ["src/a.py", "src/a.ts", "a/a.go", "README.md", "package-lock.json", "tests/a.json"]
    others += ["node_modules/a/a.test.js", "tests/a.d.ts"]
    before = {**dict.fromkeys(others, "old"), PY: "a = 1", JS: "gone", "tests/test_x.py": "moved"}
    after = {**dict.fromkeys(others, "new"), PY: "a = 2", "tests/test_y.py": "moved"}
    git = TwoTrees(before, after)
    assert review(git, "base", "head", PatchFacts()) == []
    assert git.read == [b"a = 2"]


def test_a_suspects_file_is_read_wherever_it_is():
    after = {"src/checks.py": "@skip\ndef test_a(): ..."}
    assert summary({}, after, suspects=[KnownTest("src/checks.py::test_a")]) == [("skip", 1, True)]


UNREADABLE = {
    PY: "def test_a(:",
    JS: "x = " + "[" * 2000 + "]" * 2000,
    GO: "\n" * 500_001,
    "many.sh": "rm -r $a\n" * 1001,
    "Makefile": "pytest --reruns 1\n" * 1001,
    "package.json": "{",
    "pom.xml": "<a>",
    "tox.ini": "a = 1",
    "pyproject.toml": "a =",
    "action.yml": "[" * 2000,
}


@pytest.mark.parametrize("path", UNREADABLE)
def test_a_file_that_cannot_be_read_is_named_and_accuses_nobody(path):
    after = {PY: CLASS, path: UNREADABLE[path].encode()}
    claimed = [SUSPECT] * (path != PY)
    [finding] = reviewed({PY: CLASS}, after, suspects=[SUSPECT], claimed=claimed)
    assert (finding.rule, finding.path, finding.blocking) == ("unread", path, False)
