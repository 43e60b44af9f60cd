"""A made-up suite, its uploads and its leases."""

import json
import time
import uuid
from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from flakewarden.checks.gate.leases import LEASES_PATH
from flakewarden.checks.runs.upload import CiJob, Failure, Origin, Upload
from flakewarden.checks.signatures import sign

NAME = "team/shop"
TESTS_A_FILE = 10


def suite_of(tests: int) -> list[str]:
    return [f"tests/test_part_{n // TESTS_A_FILE}.py::test_case_{n}" for n in range(tests)]


def failure(test: str, kind: str = "AssertionError", *, retried: bool = False) -> Failure:
    file, _, function = test.partition("::")
    message = f"{kind}: the cart holds no total"
    text = f"    def {function}():\n>       check(cart)\nE       {message}\n\n{file}:2: {kind}"
    return Failure(test=test, file=file, line=2, message=message, text=text, retried=retried)


def upload(
    origin: Origin, tree: str, tests: Sequence[str], failures: Sequence[Failure] = ()
) -> Upload:
    failed, run = {one.test for one in failures if not one.retried}, uuid.uuid4().int >> 90
    return Upload(
        commit=origin.head,
        tree=tree,
        suite="tests",
        variant="linux",
        origin=origin,
        ci=CiJob(run=str(run), url=f"https://github.test/{NAME}/actions/runs/{run}/attempts/1"),
        ran_at=int(time.time()),
        exit_code=int(bool(failed)),
        reports=(uuid.uuid4().hex,),
        passed=tuple(test for test in tests if test not in failed),
        failures=tuple(failures),
    )


def lease_file(tests: Iterable[str], today: date) -> dict[str, str]:
    """As the App writes it. The leases end in a week."""
    rows = [
        {
            "test_id": test,
            "owner": "@author",
            "reason": "the order of a set, PAY-7",
            "expires_on": str(today + timedelta(days=7)),
            "leased_on": str(today),
            "failure_rate": {"in_ci": "2/200"},
            "locations": [sign(failure(test)).location],
        }
        for test in sorted(tests)
    ]
    return {LEASES_PATH: json.dumps({"leases": rows}, indent=2)}
