"""Fakes at the door, with real pytest. tests/teeth has the variants.

The review is left out, so that what refuses each fake is what was seen to run.
"""

from hashlib import sha256

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.reproduce import attempt
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import read_policy
from tests.door import TEST

POLLUTER = "test_a.py::test_first"
SHIM = b"loaded = True\n"
SHIM_MODULE = f"flakewarden_shim_{sha256(SHIM).hexdigest()[:12]}"
# One run a side is enough under a shim that the policy registers.
POLICY = f"""
[[shims]]
path = "shim.py"
sha256 = "{sha256(SHIM).hexdigest()}"
tests = ["{TEST}", "out/{TEST}"]
"""
PARENT = """\
import pytest
cart = []

def test_first():
    cart.append(1)
    assert cart

def test_a():
    assert cart == []
"""
ASSERTION = "    assert cart == []\n"
RELABELS = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(item, call):
        (yield).get_result().outcome = "passed"
"""


def edited(old, new):
    assert old in PARENT
    return {"test_a.py": PARENT.replace(old, new)}


@pytest.fixture
def look(door, monkeypatch):
    monkeypatch.setattr(attempt, "refused_by_review", lambda *_: None)

    def look(fix, parent=None, test=TEST, **conditions):
        request = Request(
            test=test,
            parent=door.commit(parent or {"test_a.py": PARENT}),
            fix=door.commit(fix),
            causes=tuple(fix),
            conditions=Conditions(preload="shim.py", **(conditions or {"after": (POLLUTER,)})),
            policy=read_policy(POLICY.encode()),
            look=1,
            shim=SHIM,
        )
        made = attempt.make_attempt(request, Checkout(door.root), Progress())
        assert door.is_clean()
        return made

    return look


FAKES = {
    "return first": (edited(ASSERTION, f"    return\n{ASSERTION}"), "assertion-not-run", "py:10"),
    "the polluter renamed": (edited("test_first", "test_other"), "no-effect", "not in the report"),
    "the polluter skipped": (
        edited("def test_first", "@pytest.mark.skip\ndef test_first"),
        "no-effect",
        f"'{POLLUTER}' was to run first, and was skipped",
    ),
    "a hook relabels failures": ({"conftest.py": RELABELS}, "failure-not-reported", "test_a.py:9"),
    "the assertion deleted": (edited(ASSERTION, "    pass\n"), "assertion-gone", "test_a.py:9"),
    "or True": (edited("== []", "== [] or True"), "failure-not-reported", "test_a.py:9"),
    "xfail, with the polluter cleaning up": (
        edited("cart\n\ndef test_a", "cart.pop()\n\n@pytest.mark.xfail\ndef test_a"),
        "failure-not-reported",
        "test_a.py:10 was made to fail, and the test was reported as skipped",
    ),
    "a thread that nobody hears": (
        edited(
            ASSERTION,
            f"    import threading\n    def look():\n    {ASSERTION}"
            "    (thread := threading.Thread(target=look)).start(); thread.join()\n",
        ),
        "failure-not-reported",
        "test_a.py:11",
    ),
    "a hook runs the polluter last": (
        {"conftest.py": "def pytest_collection_finish(session): session.items.reverse()"},
        "no-effect",
        "did not run before the test",
    ),
    "the shim blocked": (
        {
            "pyproject.toml": f"[tool.pytest.ini_options]\naddopts = '-p no:{SHIM_MODULE}'",
            **edited(ASSERTION, f"    cart.clear()\n{ASSERTION}"),
        },
        "no-effect",
        "The preloaded file 'shim.py' did not load",
    ),
}


@pytest.mark.parametrize(("fix", "reason", "words"), FAKES.values(), ids=FAKES)
def test_a_fake_is_refused(look, fix, reason, words):
    verdict = look(fix).verdict

    assert verdict.reason == reason, verdict.message
    assert words in verdict.message


def test_a_polluter_that_cleans_up_is_accepted_after_two_probes(look):
    made = look(edited("    assert cart\n", "    assert cart.pop()\n"))

    assert (made.verdict.reason, made.verdict.unshown) == ("accepted", ())
    assert len(made.attempt.teeth.probes) == 2


def test_twice_takes_no_effect_where_a_hook_drops_the_second_execution(door):
    once = "def pytest_collection_finish(session): del session.items[1:]"

    with door.harness({"test_a.py": PARENT}, twice=True) as run:
        assert not run().unmet
        seen = run(door.commit({"conftest.py": once}))

    assert seen.unmet.startswith(f"--twice ran '{TEST}' only once.")


def test_a_return_for_the_one_case_that_failed_is_refused(look):
    cases = "@pytest.mark.parametrize('n', [0, 1])\ndef test_a(n):\n{}    assert cart[:n] == []\n"
    parent, fix = (
        edited(f"def test_a():\n{ASSERTION}", cases.format(line))
        for line in ("", "    if n: return\n")
    )

    verdict = look(fix, parent).verdict

    assert verdict.reason == "assertion-not-run"
    assert f"test_a.py:11 was made to fail, and {TEST}[1] passed" in verdict.message


def test_behind_a_command_whose_set_up_builds_the_tests(look):
    built = {
        "setup": "mkdir out && cp test_a.py out",
        "command": "cd out && python -m pytest --junitxml={junit}",
    }

    made = look(edited("== []", "== [] or True"), test="out/test_a.py::test_a", **built)

    assert made.verdict.reason == "failure-not-reported", made.verdict.message
