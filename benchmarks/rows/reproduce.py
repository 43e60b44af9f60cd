"""`flakewarden reproduce` beside a shell loop that makes the same runs and nothing else.

The test computes for 0.3 s, then fails on the parent and passes on the fix. The door is timed as a
command, from its start to its exit. The loop runs in two ready checkouts, in three parts: before,
between and after the door's two attempts. Large worktrees are deleted after the command has exited.
Nothing is timed until they are gone, and how long that took is reported too.
"""

import json
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.result import Result
from benchmarks.rows._projects import FLAKEWARDEN, commit, environment, git, timed

NAME = "reproduce"

_LOOP_PARTS = (17, 16, 17)
_RUNS = sum(_LOOP_PARTS)  # a side
_SECONDS_TO_DELETE = 300
_TEST = "tests/test_work.py::test_work"
_SOURCE = """\
import time

def total():
    return {total}

def test_work():
    until = time.process_time() + 0.3
    while time.process_time() < until:
        sum(range(10_000))
    assert total() == 42
"""
_LOOP = f"""
for pair in $(seq $1); do
    for side in parent fix; do (cd $side && python -m pytest {_TEST} > /dev/null; echo $?); done
done
"""


def measure() -> list[Result]:
    return [*_compare(10), *_compare(20_000)]


def _compare(files: int) -> list[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _make_checkouts(folder, files)
        _loop(folder, 1)  # compiles what pytest loads
        before, between, after = _LOOP_PARTS
        bare = _loop(folder, before)
        one = _door(folder, jobs=1)
        bare += _loop(folder, between)
        two = _door(folder, jobs=2)
        bare += _loop(folder, after)
    return [
        Result(
            what=f"`reproduce{flag}` on {files:,} files, against a shell loop",
            value=seconds / bare,
            unit="x",
            at_most=target,
            detail=f"{seconds:.1f} s against {bare:.1f} s, for {_RUNS} runs a side; "
            f"its worktrees were gone {deleting:.1f} s later",
        )
        for flag, (seconds, deleting), target in (("", one, 1.10), (" --jobs 2", two, 0.65))
    ]


def _make_checkouts(folder: Path, files: int) -> None:
    fix, test_file = folder / "fix", _TEST.partition("::")[0]
    modules = {
        f"app/part_{n // 500}/area_{n // 20}/module_{n}.py": f"VALUE = {n}\n" * 100
        for n in range(files - 1)
    }
    commit(fix, modules | {test_file: _SOURCE.format(total=41)})
    commit(fix, {test_file: _SOURCE.format(total=42)})
    git(fix, "gc", "--quiet")  # packed, like a clone
    git(fix, "worktree", "add", "--detach", str(folder / "parent"), "HEAD~")


def _loop(folder: Path, pairs: int) -> float:
    seconds, codes = timed(["sh", "-c", _LOOP, "loop", str(pairs)], folder, environment())
    if codes.split() != ["1", "0"] * pairs:
        raise RuntimeError(f"the loop's runs exited with {codes.split()}")
    return seconds


def _door(folder: Path, jobs: int) -> tuple[float, float]:
    """The seconds until the command exits, and from then until it has left nothing behind."""
    (temp := folder / "temp").mkdir(exist_ok=True)
    command = [FLAKEWARDEN, "reproduce", "--json", "--test", _TEST, "--fix", "HEAD"]
    environ = environment() | {"FLAKEWARDEN_LOCK": str(folder / "door.lock"), "TMPDIR": str(temp)}
    seconds, printed = timed(
        [*command, f"--runs={_RUNS}", f"--jobs={jobs}"], folder / "fix", environ
    )
    exited = time.perf_counter()
    while any(temp.iterdir()):
        if time.perf_counter() > exited + _SECONDS_TO_DELETE:
            raise RuntimeError(f"the door left {[*temp.iterdir()]} behind")
        time.sleep(0.05)
    deleting = time.perf_counter() - exited
    answer = json.loads(printed)
    if (answer["parent"]["failed"], answer["fix"]["runs"]) != (_RUNS, _RUNS):
        raise RuntimeError(f"the door made other runs than the loop: {answer}")
    shutil.rmtree(folder / "fix" / "ci")
    return seconds, deleting
