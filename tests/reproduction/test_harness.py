"""One run at a time, with the real frameworks."""

import os
import sys

import psutil
import pytest

from flakewarden.bot.runner.checkout import GitFailed
from flakewarden.bot.runner.harness.errors import SetUpFailed, WrongCode
from flakewarden.checks.errors import BadInput
from tests.door import SCRIPT, one_test

PLUGINS = {"PYTEST_ADDOPTS": "-p xdist -p pytest_rerunfailures"}


@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        (one_test("assert False"), "failed"),
        (one_test("pytest.skip()"), "skipped"),
        (one_test("pytest.xfail()"), "skipped"),
        (one_test("os._exit(0)"), "failed"),
        (one_test("pass", "import missing"), "absent"),
        ({"test_a.py": "def test_another(): assert False"}, "absent"),
        (
            one_test("pass")
            | {"conftest.py": "def pytest_sessionfinish(session): session.exitstatus = 1"},
            "passed",
        ),
    ],
)
def test_the_outcome_is_the_tests_own_entry(door, files, outcome):
    assert door.run(files).outcome == outcome


def test_a_test_marked_flaky_is_not_retried(door):
    files = one_test(
        "tries.append(1); assert tries[1:]", "tries = []\n@pytest.mark.flaky(reruns=3)"
    )
    seen = door.run(files, env=PLUGINS)
    assert seen.outcome == "failed"
    assert "1 failed" in seen.evidence.output


def test_each_run_has_a_fresh_world_and_a_restored_worktree(door):
    source = """
        import os, pathlib, tempfile

        def test_a():
            for folder in (pathlib.Path.home(), tempfile.gettempdir(), "."):
                os.mkdir(os.path.join(folder, "left-behind"))
            for name in ("tracked.txt", "built.txt"):
                assert open(name).read() == "clean"
                open(name, "w").write("dirty")
    """
    files = {"test_a.py": source, "tracked.txt": "clean", ".gitignore": "left-behind\nbuilt.txt"}
    setup = "printf clean > built.txt; echo once >> $OUTSIDE/set-ups"
    with door.harness(files, setup=setup) as run:
        assert [run(number=number).outcome for number in range(2)] == ["passed"] * 2
    assert (door.outside / "set-ups").read_text() == "once\n"


def test_twice_in_one_process_with_fresh_fixtures(door):
    source = """
        import pytest
        seen = []

        @pytest.mark.parametrize("case", [1, 2])
        def test_a(case, tmp_path):
            (tmp_path / "own").mkdir()
            assert case not in seen, "second time"
            seen.append(case)
    """
    seen = door.run({"test_a.py": source}, twice=True, env={"PYTEST_ADDOPTS": "-p xdist -n 2"})
    assert (seen.outcome, seen.executed) == ("failed", 4)
    assert ["second time" in failure.message for failure in seen.evidence.failures] == [True] * 2


POLLUTED = one_test("assert 'DIRTY' not in os.environ") | {
    "test_z.py": "import os\ndef test_z():\n    os.environ['DIRTY'] = '1'\n    assert False",
    "pytest.ini": "[pytest]\naddopts = -x .",
}


@pytest.mark.parametrize(("after", "outcome"), [((), "passed"), (("test_z.py",), "failed")])
def test_other_tests_run_only_when_asked_for_and_then_first(door, after, outcome):
    seen = door.run(POLLUTED, after=after)
    assert (seen.outcome, len(seen.reported)) == (outcome, 1 + len(after))


def test_a_mistyped_test_to_run_first_is_an_error(door):
    with pytest.raises(BadInput, match="found no test"):
        door.run(POLLUTED, after=("test_z.py::test_y",))


def test_each_number_has_an_order_that_an_added_test_does_not_move(door):
    added = door.commit(POLLUTED | {"test_m.py": "def test_m(): pass"})
    with door.harness({"test_m.py": None}, order_seed=2) as run:
        one, two = ([run(commit, number=n) for n in range(2)] for commit in (None, added))
    assert {seen.outcome for seen in one} == {"passed", "failed"}
    assert [seen.outcome for seen in one] == [seen.outcome for seen in two]


def test_copies_share_the_runs_world(door):
    seen = door.run(one_test("os.mkdir(os.environ['TMPDIR'] + '/fixed')"), copies=2)
    assert (seen.outcome, seen.executed, len(seen.evidence.failures)) == ("failed", 2, 1)


def test_load_and_the_command_alongside_run_with_the_test_and_end_with_it(door):
    source = """
        import os, psutil

        def test_a():
            assert open(os.environ["OUTSIDE"] + "/pipe").read() == "up"
            others = psutil.Process(int(os.environ["DOOR"])).children()
            assert sum("while True" in other.cmdline()[-1] for other in others) == 1
    """
    os.mkfifo(door.outside / "pipe")
    before = psutil.Process().children(recursive=True)
    alongside = "printf up > $OUTSIDE/pipe; cat $OUTSIDE/pipe"
    env = {"DOOR": str(os.getpid())}
    assert door.run({"test_a.py": source}, load=1, alongside=alongside, env=env).outcome == "passed"
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_a_time_out_kills_even_a_daemon(door):
    daemon = """
        import os, signal
        os.setsid()
        if not os.fork():
            open(os.environ["OUTSIDE"] + "/pid", "w").write(str(os.getpid()))
            signal.pause()
    """
    command = f"true {{junit}}; {sys.executable} -S daemon.py & tail -f /dev/null"
    assert door.run({"daemon.py": daemon}, command=command, timeout=2).outcome == "timed-out"
    try:
        left = psutil.Process(int((door.outside / "pid").read_text()))
        assert left.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass


@pytest.mark.parametrize("folder", [".", *["/"] * (sys.platform == "linux")])
def test_a_server_with_its_own_session_and_environment_ends_with_its_run(door, folder):
    os.mkfifo(door.outside / "pipe")
    server = f"setsid env -i sh -c 'cd {folder}; tail -f /dev/null &' 3<> $OUTSIDE/pipe"
    with os.fdopen(os.open(door.outside / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        door.run({"a": "a"}, command=f"true {{junit}}; {server}")
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read() == ""


def test_a_python_shim_loads_before_the_test(door):
    shim = b"import random\nrandom.random = lambda: 2"
    files = one_test("assert random.random() < 1", "import random")
    assert door.run(files, shim=shim, preload="shim.py").outcome == "failed"


@pytest.mark.parametrize("installed", ["the checkout", "elsewhere"])
def test_the_code_comes_from_the_worktree_despite_an_install(door, installed):
    site = door.outside / "site-packages"
    (site / "lib").mkdir(parents=True)
    if installed == "elsewhere":
        (site / "lib" / "__init__.py").write_text("")
    else:
        (site / "lib").rmdir()
        (site / "sitecustomize.py").write_text(f"import sys; sys.path.append('{door.root}/src')")
    child = "subprocess.check_output([sys.executable, '-c', 'import lib; print(lib.__file__)'])"
    files = {"src/lib/__init__.py": ""} | one_test(
        f"assert os.getcwd() in lib.__file__ and os.getcwd().encode() in {child}",
        "import lib, subprocess, sys",
    )
    assert door.run(files, env={"PYTHONPATH": str(site)}).outcome == "passed"


def test_code_imported_from_the_checkout_is_refused(door):
    files = {"far/lib.py": ""} | one_test(
        f"sys.path.append('{door.root}/far'); import lib", "import sys"
    )
    with pytest.raises(WrongCode, match=r"far/lib\.py"):
        door.run(files)


def test_a_suite_gives_the_command_the_set_up_and_the_folder(door):
    files = {"api/test_a.py": "def test_a(): assert open('built').read() == 'yes'"}
    suite = {"directory": "api", "setup": "printf yes > built", "command": "pytest -q ."}
    assert door.run(files, "api/test_a.py::test_a", suite=suite).outcome == "passed"


def test_a_command_alongside_that_cannot_start_is_a_failed_set_up(door):
    with pytest.raises(SetUpFailed, match="alongside"):
        door.run(one_test("pass"), alongside="./no-such-program")


def test_node_runs_the_named_test_alone_or_twice(door, script):
    files = script("it('dirt', () => { n = 9 }); it('it (works)', () => { expect(++n).toBe(1) });")
    assert door.run(files, SCRIPT, suite={"command": "npm test"}).outcome == "passed"
    (failure,) = door.run({}, SCRIPT, twice=True).evidence.failures
    assert "2" in failure.text
    assert failure.file == "a.test.js"


def test_node_runs_a_later_test_first_and_does_not_retry(door, script):
    tests = "it('it (works)', () => { expect(n--).toBe(0) }); it('dirt', () => { n = 2 });"
    seen = door.run(script(tests, retry=True), SCRIPT, after=("a.test.js > outer > dirt",))
    assert (seen.outcome, len(seen.evidence.failures)) == ("failed", 1)


def test_node_loads_the_shim_where_the_test_runs(door, script):
    files = script("it('it (works)', () => { expect(globalThis.shimmed).toBe(true) });")
    assert (
        door.run(files, SCRIPT, shim=b"globalThis.shimmed = true", preload="s.cjs").outcome
        == "passed"
    )


def test_node_shuffles_the_suite(door, script):
    files = script("it('it (works)', () => { expect(n).toBe(0) }); it('dirt', () => { n = 2 });")
    with door.harness(files, SCRIPT, order_seed=3) as run:
        assert {run(number=number).outcome for number in range(2)} == {"passed", "failed"}


def test_a_parameter_that_is_a_whole_path_names_the_checkouts(door):
    mark = "@pytest.mark.parametrize('at', [0, 1], ids=[__file__, 'b'])"
    source = f"import pytest\n{mark}\ndef test_a(at): 1 / 0"
    name = f"test_a.py::test_a[{door.root.resolve()}/test_a.py]"
    seen = door.run({"test_a.py": source}, name)
    assert seen.reported == {name: "failed"}
    assert seen.evidence.failures[0].test == name


def test_a_worktree_that_git_cannot_make_says_why(door):
    with door.harness(one_test("pass") | {"data.txt": "lost"}) as run:
        blob = door.git("rev-parse", "HEAD:data.txt")
        (door.root / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
        with pytest.raises(GitFailed, match=r"unable to read .*data\.txt"):
            run()
