import json
import subprocess
from functools import cache

from tests.frameworks.sample import Flake, Sample, needs

MODULE = {"go.mod": "module example.com/shop\n\ngo 1.18\n"}
TESTS = """package cart

import ("fmt"; "os"; "strings"; "testing"; "time")

var mode = os.Getenv("MODE")

func ran(title string) int {
	path := os.Getenv("OUTSIDE") + "/ran"
	before, _ := os.ReadFile(path)
	os.WriteFile(path, append(before, title+" "...), 0o600)
	return strings.Count(string(before), title) + 1
}
func TestMain(m *testing.M) {
	code := m.Run()
	if mode == "hook" { fmt.Println("cannot drop the database"); code = 3 }
	os.Exit(code)
}
func Test_first(t *testing.T) { ran("first") }
func Test_second(t *testing.T) { ran("second"); if os.Getenv("MARK") != "" { t.Error("marked") } }
func Test_third(t *testing.T) {
	ran("third")
	if mode == "crash" { os.Exit(1) }
	if mode == "hang" { time.Sleep(time.Hour) }
}
func Test_flaky(t *testing.T) { if ran("flaky") == 1 { t.Error("the first time") } }
func Test_fails(t *testing.T) { ran("fails"); t.Errorf("late by %v", time.Since(time.Time{})) }
func Test_skipped(t *testing.T) { t.Skip("not here"); ran("skipped") }
func Test_last(t *testing.T) { ran("last") }
"""
DAY = """package shop

import "time"

func Day(at int64) int { return time.Unix(at, 0)%s.Day() }
"""
DAY_TEST = """package shop

import "testing"

func TestDay(t *testing.T) {
	if got := Day(20 * 3600); got != 1 {
		t.Errorf("got day %d, want 1", got)
	}
}
"""


@cache
def _caches():
    """This machine's own, since an empty build cache takes most of a minute to fill."""
    return json.loads(subprocess.check_output(["go", "env", "-json", "GOCACHE", "GOMODCACHE"]))


def prepare(request, above):
    needs("go", "conda-forge has it as go-nocgo")
    needs("gotestsum", "Debian has it")
    return _caches() | {"GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "", "GOENV": "off"}


SAMPLE = Sample(
    files=MODULE | {"cart/cart_test.go": TESTS},
    identity="example.com/shop/cart::Test_{}",
    file="cart/cart_test.go",
    prepare=prepare,
    command="go test ./...",
    retrying="gotestsum --rerun-fails=1",
    stopping_command="go test -failfast ./...",
    hanging="go test -timeout 2s ./...",
    hook="example.com/shop/cart::(outside tests)",
    broken={"tax/tax_test.go": "package tax\n\nvar rate int = nothingOfTheKind\n"},
    unloaded="example.com/shop/tax::(outside tests)",
    sets_aside=True,
    flake=Flake(
        files=MODULE | {"day.go": DAY % "", "day_test.go": DAY_TEST},
        test="example.com/shop::TestDay",
        fix={"day.go": DAY % ".UTC()"},
    ),
)
