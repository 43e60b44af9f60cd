"""`fix` for a victim whose own first execution pollutes it too."""

# ruff: noqa: F811 (a fixture)

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.fix import choice, own
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.repairs.candidate import Candidate
from tests.reproduction.conftest import door  # noqa: F401

TESTS = """SEEN = []

def test_a():
    SEEN.append(1)
    assert SEEN == [1]

def test_b():
    SEEN.append(2)
"""


def test_a_patch_that_cures_both_goes_first(door, monkeypatch):
    patches = {
        "Clear it after the polluter": TESTS + "    SEEN.clear()\n",
        "Clear it before each test": TESTS + "\ndef setup_function():\n    SEEN.clear()\n",
    }
    made = [Candidate(name, {"test_a.py": text.encode()}) for name, text in patches.items()]
    monkeypatch.setattr(own, "candidates", lambda *_: iter(made))
    commit = door.commit({"test_a.py": TESTS})
    request = JobRequest(test="test_a.py::test_a", commit=commit, policy=Policy())
    repair = choice.choose(request, Checkout(door.root))
    assert (repair.diagnosis.mechanism, repair.diagnosis.fails_twice) == ("order-dependence", True)
    assert (repair.patch.subject, repair.refusals) == ("Clear it before each test", ())
