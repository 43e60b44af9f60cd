"""What the App asks of a runner's patch before it commits it."""

import pytest

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.fix import FixTask
from flakewarden.checks.jobs.vetting import unfit
from flakewarden.checks.repairs.repair import Patch, Repair
from tests.verdicts.memory_git import MemoryGit

FIX = {"shop/cart.py": "a = 2\n"}


@pytest.mark.parametrize(
    ("files", "found", "words"),
    [
        (FIX | {"tests/conftest.py": "", "old.py": ""}, {}, None),
        (FIX | {"sealed/a.py": ""}, {}, "sealed"),
        (FIX | {"shop/cart": ""}, {}, "no file"),
        (FIX | {"old.py/a.py": ""}, {}, "no file"),
        (FIX | {"new": "", "new/a.py": ""}, {}, "no file"),
        ({"old.py": ""}, {}, "a cause among its own files"),
        (FIX, {"mechanism": None}, "lacks a mechanism"),
        (FIX, {"conditions": Conditions(env={"LD_PRELOAD": "a.so"})}, "is reserved"),
    ],
)
def test_a_patch_is_fit_to_commit_or_says_why_not(files, found, words):
    git = MemoryGit()
    commit = git.add(None, dict.fromkeys(["shop/cart.py", "shop/cart/a.py", "old.py"], "a = 1\n"))
    task = FixTask(gate=commit, commit=commit, tests=(), name="tests/test_a.py::test_a")
    patch = Patch(subject="", message="", diff="", files=files, causes=("shop/cart.py",))
    diagnosis = Diagnosis(commit=commit, **{"mechanism": "clock"} | found)
    repair = Repair(diagnosis=diagnosis, outcome="chosen", patch=patch)
    policies = Policy(), Policy(properties={"paths": ["sealed"]})
    why = unfit(git, task, repair, patch, policies)
    assert words in why if words else why is None
