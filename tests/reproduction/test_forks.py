"""Runs in forks of one pytest: each starts from what loading left, and nothing else."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

import psutil

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.series import JobRequest, Series
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import Policy
from tests.door import TEST

LOADING = """
    import os, pathlib, random, tempfile
    with open(os.environ["OUTSIDE"] + "/loads", "a") as loads:
        loads.write(".")
    PLACES = [pathlib.Path(at) for at in (".", os.environ["HOME"], tempfile.gettempdir())]
    for place in PLACES:
        (place / "loaded").write_text("as loaded")
    ROWS, SEEN = open("rows.txt"), []
    random.seed(7)

    def test_a():
        assert not SEEN and ROWS.read() == "rows" and random.random() == random.Random(7).random()
        assert pathlib.Path("kept.txt").read_text() == "kept"
        for place in PLACES:
            assert (place / "loaded").read_text() == "as loaded" and not (place / "left").exists()
"""
OTHERS = """
    import os, pathlib, subprocess, threading, uuid, pytest
    from test_a import PLACES, SEEN

    def test_litter():
        pathlib.Path("kept.txt").unlink()
        for place in PLACES:
            (place / "left" / "deep").mkdir(parents=True)
        child = subprocess.Popen(["tail", "-f", os.devnull], start_new_session=True)
        pathlib.Path(os.environ["OUTSIDE"], "child").write_text(str(child.pid))

    def test_rewrite(): (PLACES[1] / "loaded").write_text("changed")
    def test_crash(): os._exit(3)
    def test_hang(): threading.Event().wait()

    @pytest.mark.parametrize("name", [f"a::b [{uuid.uuid4()}] @é"])
    def test_odd(name): SEEN.append(name)
"""
FILES = {"test_a.py": LOADING, "test_b.py": OTHERS, "rows.txt": "rows", "kept.txt": "kept"}


@contextmanager
def forks(door, files):
    request = JobRequest(test=TEST, commit=door.commit(files), policy=Policy())
    series = Series(request, Checkout(door.root), Progress())

    def run(*after, scope="alone", shortcut=True, **how):
        asked = Conditions(after=tuple(f"test_b.py::{name}" for name in after))
        return series.run(series.trial(asked, scope, shortcut=shortcut, loads_suite=True, **how))

    with series.in_harness():
        yield run
    assert door.is_clean()


def loads(door):
    return len((door.outside / "loads").read_text())


def test_only_what_a_run_made_in_the_systems_folder_is_removed(door):
    with NamedTemporaryFile(dir="/tmp") as older:
        made = Path(f"{older.name}-made")
        writes = f"def test_a(): open('{older.name}', 'w'), open('{made}', 'x')"
        with forks(door, {"test_a.py": writes}) as run:
            outcomes = {run(shortcut=forked).outcome for forked in (True, True, False)}
        assert (outcomes, made.exists(), Path(older.name).exists()) == ({"passed"}, False, True)


def test_a_fork_inherits_nothing_from_the_one_before_it(door):
    with forks(door, FILES) as run:
        assert run("test_litter").outcome == "failed"
        child = int((door.outside / "child").read_text())
        assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"
        odd = run("test_odd")
        assert (odd.outcome, run().outcome) == ("failed", "passed")
        masked = odd.executions[0].partition("::")[2]
        assert ("<uuid>" in masked, run(masked).outcome) == (True, "failed")

        crashed, hung = run("test_crash"), run("test_hang", patience=1)
        assert (crashed.outcome, crashed.stuck) == ("absent", "test_b.py::test_crash")
        assert (hung.outcome, hung.stuck) == ("timed-out", "test_b.py::test_hang")
        assert (run().executions, loads(door)) == ([TEST], 1)

        # A file that loading made may be open, so it is not put back under the same process.
        assert (run("test_rewrite").outcome, run().outcome, loads(door)) == ("failed", "passed", 2)
        assert len(run(scope="last", without=(crashed.stuck, hung.stuck)).executions) == 4
        assert run(shortcut=False).outcome == "passed"


def test_with_a_thread_alive_each_run_is_a_process_of_its_own(door):
    source = """
        import os, threading
        with open(os.environ["OUTSIDE"] + "/loads", "a") as loads:
            loads.write(".")
        WORKER = threading.Thread(target=threading.Event().wait, daemon=True)
        WORKER.start()

        def test_a():
            assert WORKER.is_alive()
    """
    with forks(door, {"test_a.py": source}) as run:
        assert (run().outcome, run().outcome, loads(door)) == ("passed", "passed", 2)


def test_the_thread_of_a_retry_plugin_stops_no_fork(door):
    source = """
        import os, threading
        with open(os.environ["OUTSIDE"] + "/loads", "a") as loads:
            loads.write("." * threading.active_count())

        def test_a(): ...
    """
    files = {"test_a.py": source, "pytest.ini": "[pytest]\naddopts = -p xdist -p rerunfailures"}
    with forks(door, files) as run:
        assert (run().outcome, run().outcome, loads(door)) == ("passed", "passed", 2)


def test_a_file_can_be_imported_first_with_none_of_its_tests_run(door):
    files = {
        "test_a.py": "import os\ndef test_a(): assert 'NET' not in os.environ",
        "test_b.py": "import os\nos.environ['NET'] = 'x'\ndef test_b(): del os.environ['NET']",
    }
    seen = door.run(files, after=("test_b.py::(outside tests)",))
    assert (seen.outcome, seen.unmet) == ("failed", "")
