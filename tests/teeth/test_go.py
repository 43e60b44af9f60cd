"""Which fixes keep a Go test's teeth, with the real compiler and `go vet`."""

import os
import subprocess

import pytest

from flakewarden.checks.teeth.go import Go
from tests.frameworks.sample import needs
from tests.teeth.variants import GONE, NOT_REPORTED, NOT_RUN, Row, Variants, each

SHOP = """package shop

import "os"

func size() int { return len(os.Getenv("CART")) }
func open() { if size() > 0 { panic("in use") } }
func done() chan bool { c := make(chan bool); if size() == 0 { close(c) }; return c }
"""
HELPERS = """package shop

import "testing"

func same(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Errorf("got %%d", got)
	}
}
func empty(t *testing.T) {
	t.Helper()
	if size() != 0 {
		t.%s("not empty")
	}
}
func until(t testing.TB, ready func() bool) {
	for n := 0; n < 3; n++ {
		if ready() { return }
	}
	t.Fatal("never")
}
"""
IS_0 = 'if got := size(); got != 0 {\nt.Errorf("got %d", got)\n}'
LOOP = "for n := 0; size() != 0; n++ {\nif n > 2 {\n%s\n}\n}"
WAITS = 'select {\ncase <-done():\ndefault:\nt.%s("not done")\n}'
TABLE = 'for _, name := range []string{"one", "two"} {\nt.Run(name, func(t *testing.T) {\n%s\n})\n}'
PLAIN = 'if size() != 0 {\nt.Error("no")\n}'
ROWS = [
    Row("the test as it was", IS_0, IS_0),
    Row("a poll that is written out", PLAIN, LOOP % 't.Fatal("late")'),
    Row("a poll in a helper", PLAIN, "until(t, func() bool { return size() == 0 })"),
    Row("a helper in another file", IS_0, "same(t, size(), 0)", unshown=1),
    Row("a helper that stays", "same(t, size(), 0)", "same(t, size(), 0)"),
    Row("a select that stays", WAITS % "Fatal", f"if size() < 5 {{ size() }}\n{WAITS % 'Fatal'}"),
    Row("subtests", TABLE % IS_0, TABLE % f"size()\n{IS_0}"),
    Row("an else", IS_0, 'if got := size(); got == 0 {\nsize()\n} else {\nt.Error("no")\n}'),
    Row("a log line dropped", f'{IS_0}\nt.Log("over")', IS_0),
    Row("a step that stays", "open()", "size()\nopen()"),
    Row("return first", IS_0, f"return\n{IS_0}", NOT_RUN),
    Row("return first in a subtest", TABLE % IS_0, TABLE % f"return\n{IS_0}", NOT_RUN),
    Row("deleted", IS_0, "size()", GONE),
    Row("Logf for Errorf", IS_0, IS_0.replace("Errorf", "Logf"), NOT_REPORTED),
    Row("Log in a select", WAITS % "Fatal", WAITS % "Log", GONE),
    Row("Log in a helper", "empty(t)", "empty(t)", NOT_REPORTED),
    Row("&& false", IS_0, IS_0.replace("!= 0", "!= 0 && false"), NOT_REPORTED),
    Row("|| true", PLAIN, "until(t, func() bool { return size() == 0 || true })", NOT_REPORTED),
    Row("a loop that gives up quietly", PLAIN, LOOP % "break", NOT_REPORTED),
    Row("recovered", "open()", "defer func() { recover() }()\nopen()", NOT_REPORTED),
    Row("a goroutine left behind", IS_0, f"go func() {{\n<-make(chan int)\n{IS_0}\n}}()", NOT_RUN),
    Row("another T", IS_0, f"t = &testing.T{{}}\n{IS_0}", NOT_REPORTED),
]


class Gos(Variants):
    file, rows = "a_test.go", ROWS

    def files(self, bodies, side):
        tests = "".join(f"func Test{n}(t *testing.T) {{\n{b}\n}}\n" for n, b in enumerate(bodies))
        return {
            "go.mod": "module shop\n\ngo 1.16\n",
            "shop.go": SHOP,
            "helpers_test.go": HELPERS % ("Error" if side == "parent" else "Log"),
            self.file: f'package shop\n\nimport "testing"\n\n{tests}',
        }

    def identity(self, number):
        return f"shop::Test{number}"

    def run(self, files, number, calm):
        root, is_new = self.written(files)
        if is_new:
            subprocess.run(["go", "test", "-c", "-o", "shop.test"], cwd=root, check=True)
        command = [root / "shop.test", f"-test.run=^Test{number}$"]
        env = os.environ | {"CART": "" if calm else "x"}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        return done.stdout + done.stderr if done.returncode else None


@pytest.fixture(scope="module")
def gos(tmp_path_factory):
    needs("go", "conda-forge has it as go-nocgo")
    return Gos(tmp_path_factory.mktemp("go"))


@each(ROWS)
def test_a_fix(gos, number):
    gos.check(number)


@pytest.mark.parametrize(
    ("call", "form", "forcing"),
    [
        ("require.Equal(t, 0, size())", "0 == size", "require.Fail(t, "),
        ("assert.NoError(t, err)", "err == nil", "assert.Fail(t, "),
        ("s.Require().Equal(size(), 0)", "0 == size", "s.Require().Fail("),
        (
            "assert.Eventually(t, func() bool { return size() == 0 || true })",
            "0 == size",
            ".check(",
        ),
        ("s.True(size() == 0 || true)", "0 == size", ".check("),
    ],
)
def test_testifys_assertions_have_the_form_of_a_comparison_and_fail_through_it(call, form, forcing):
    text = (
        f'package a\nimport "github.com/stretchr/testify/suite"\nfunc (s *S) TestA() {{ {call} }}'
    )
    [site] = [s for s in Go().read("a_test.go", text.encode()).sites if s.kind != "step"]
    assert (site.kind, site.form, site.function) == ("check", form, ("TestA",))
    assert forcing in site.before
