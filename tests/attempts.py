"""Builds sealed attempts for tests that need no real runs."""

import itertools
from datetime import UTC, datetime, timedelta

from flakewarden.checks.attempts import Attempt, Blobs, Evidence, SideRun, read_bundle, seal
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.files import encode
from flakewarden.checks.attempts.model import count_runs
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.runs.upload import Failure

TEST = "tests/test_a.py::test_b"
START = datetime(2027, 1, 4, 9, tzinfo=UTC)
POLICY = Policy()
_serial = itertools.count()


def failure(message="assert 1 == 2", kind="AssertionError"):
    return Failure(test=TEST, file="tests/test_a.py", type=kind, message=message)


def results(failed, runs=50):
    return [failure()] * failed + ["passed"] * (runs - failed)


def attempt_files(parent, fix=None, policy=POLICY, **fields):
    """Each side lists its runs, each an outcome or the Failure that it showed."""
    fix = ["passed"] * len(parent) if fix is None else fix
    runs, evidence = [], {}
    for pair in itertools.zip_longest(parent, fix):
        for side, result in zip(("parent", "fix"), pair, strict=True):
            if result is not None:
                failures = () if isinstance(result, str) else (result,)
                said = Evidence(output="output", failures=failures)
                digest, _ = encode(said)
                evidence[digest] = said
                runs.append(
                    SideRun(side=side, outcome="failed" if failures else result, evidence=digest)
                )
    serial = next(_serial)
    blobs = Blobs(path="tests/test_a.py", parent="1" * 40, fix="2" * 40)
    defaults = {
        "id": f"attempt-{serial}",
        "made_at": START + timedelta(milliseconds=serial),
        "test": TEST,
        "parent": "a" * 40,
        "fix": "b" * 40,
        "causes": (blobs,),
        "test_file": blobs,
        "conditions": Conditions(),
        "look": 1,
        "planned": len(parent),
        "ended": "finished",
        "runs": tuple(runs),
        "counts": count_runs(runs),
        "teeth": Teeth(),
    }
    return seal(Attempt(**defaults | fields), evidence, policy)[1]


def kept_attempt(*arguments, **fields):
    (kept,) = read_bundle(attempt_files(*arguments, **fields)).attempts
    return kept
