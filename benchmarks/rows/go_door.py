"""`flakewarden reproduce` on Go beside a shell loop of `go test -count=1` that makes the same runs.

The test does no work, so the door has nothing to hide its own costs behind. It is timed as a
command, its two builds included. The loop runs in two ready checkouts with a warm build cache, half
before the door and half after it.
"""

import json
import shutil
import tempfile
from pathlib import Path

from benchmarks.result import Result
from benchmarks.rows._projects import FLAKEWARDEN, commit, environment, git, timed

NAME = "go"

_RUNS = 50  # a side
_TEST = "example.com/shop::TestWork"
_SOURCE = """\
package shop

import "testing"

func total() int {{ return {total} }}

func TestWork(t *testing.T) {{
	if total() != 42 {{
		t.Fatal("the total is off")
	}}
}}
"""
_LOOP = """
for pair in $(seq $1); do
    for side in parent fix; do
        (cd $side && go test -count=1 -run '^TestWork$' . > /dev/null; echo $?)
    done
done
"""


def measure() -> list[Result]:
    installed = Path(__file__).parents[2] / ".tools" / "conda" / "bin"
    environ = environment() | {"GOTOOLCHAIN": "local", "GOFLAGS": ""}
    environ["PATH"] += f":{installed}"
    if not shutil.which("go", path=environ["PATH"]):
        raise SystemExit("this row needs go, which conda-forge has as go-nocgo")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _make_checkouts(folder)
        _loop(folder, 1, environ)  # fills the build cache
        timed(["go", "tool", "-n", "test2json"], folder, environ)
        bare = _loop(folder, _RUNS // 2, environ)
        door = _door(folder, environ)
        bare += _loop(folder, _RUNS // 2, environ)
    return [
        Result(
            what="`reproduce` on Go, against a shell loop of `go test -count=1`",
            value=door / bare,
            unit="x",
            at_most=1.2,
            detail=f"{door:.1f} s against {bare:.1f} s, for {_RUNS} runs a side",
        )
    ]


def _make_checkouts(folder: Path) -> None:
    fix, module = folder / "fix", {"go.mod": "module example.com/shop\n\ngo 1.18\n"}
    commit(fix, module | {"work_test.go": _SOURCE.format(total=41)})
    commit(fix, {"work_test.go": _SOURCE.format(total=42)})
    git(fix, "worktree", "add", "--detach", str(folder / "parent"), "HEAD~")


def _loop(folder: Path, pairs: int, environ: dict[str, str]) -> float:
    seconds, codes = timed(["sh", "-c", _LOOP, "loop", str(pairs)], folder, environ)
    if codes.split() != ["1", "0"] * pairs:
        raise RuntimeError(f"the loop's runs exited with {codes.split()}")
    return seconds


def _door(folder: Path, environ: dict[str, str]) -> float:
    command = [FLAKEWARDEN, "reproduce", "--json", "--test", _TEST, "--fix", "HEAD"]
    environ = environ | {"FLAKEWARDEN_LOCK": str(folder / "door.lock")}
    seconds, printed = timed([*command, f"--runs={_RUNS}"], folder / "fix", environ)
    answer = json.loads(printed)
    if (answer["parent"]["failed"], answer["fix"]["runs"]) != (_RUNS, _RUNS):
        raise RuntimeError(f"the door made other runs than the loop: {answer}")
    return seconds
