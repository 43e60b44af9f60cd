from tests.frameworks.sample import Sample

TESTS = """
import os, threading, pytest
MODE = os.environ.get("MODE")
def ran(title):
    with open(os.environ["OUTSIDE"] + "/ran", "a+") as log:
        log.write(title + " ")
        log.seek(0)
        return log.read().split().count(title)
@pytest.fixture(scope="module")
def shared():
    yield
    assert MODE != "hook"
def test_first(shared): ran("first")
def test_second(): ran("second"); assert "MARK" not in os.environ
def test_third():
    ran("third")
    if MODE == "crash": os._exit(1)
    if MODE == "hang": threading.Event().wait()
def test_flaky(): assert ran("flaky") > 1
def test_fails(): ran("fails"); assert False
@pytest.mark.skip
def test_skipped(): ran("skipped")
def test_last(): ran("last")
"""

SAMPLE = Sample(
    files={"test_a.py": TESTS},
    identity="test_a.py::test_{}",
    file="test_a.py",
    prepare=lambda request, above: {},
    command="pytest",
    retrying="pytest -p pytest_rerunfailures --reruns=1",
    stopping={"pytest.ini": "[pytest]\naddopts = -x\n"},
    hanging="pytest -o faulthandler_timeout=1 -o faulthandler_exit_on_timeout=true",
    hook="test_a.py::(outside tests)",
    broken={"test_b.py": "import nothing_of_the_kind\n"},
    unloaded="test_b.py::(outside tests)",
    sets_aside=True,
)
