"""A hunt as the App gets it, and the runs that a screening stands for in the ledger."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import takewhile
from typing import Any

from flakewarden.checks.bodies.body import validator
from flakewarden.checks.errors import BadInput
from flakewarden.checks.hunting.causes import by_cause
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.runs.upload import SCREENING, USUAL_SUITE, CiJob, Failure, Origin, Upload

MOST_FLAKES, _MOST_LISTED, _OUTPUT_CHARS = 200, 50, 2_000
MAX_CHARS = 2**21  # of its JSON

_read = validator(Hunt)


def brief(hunt: Hunt) -> Hunt:
    """The hunt without what the App does not show. One flake of each cause is kept first."""
    ranked = [(at, flake) for group in by_cause(hunt.flakes) for at, flake in enumerate(group)]
    flakes = [flake for _, flake in sorted(ranked, key=lambda one: one[0])]
    more = [f"listing {len(flakes) - MOST_FLAKES:,} further flakes"] * (len(flakes) > MOST_FLAKES)
    lists = ("broken", "unconfirmed", "need_services")
    return hunt.model_copy(
        update={name: getattr(hunt, name)[:_MOST_LISTED] for name in lists}
        | {
            "flakes": tuple(map(_brief_flake, flakes[:MOST_FLAKES], range(MOST_FLAKES))),
            "untried": (*more, *hunt.untried)[:_MOST_LISTED],
            "screened": (),
            "output": hunt.output[-_OUTPUT_CHARS:],
        }
    )


def _brief_flake(flake: Flake, place: int) -> Flake:
    failure = flake.failure if flake.by_itself and place < _MOST_LISTED else None
    return flake.model_copy(update={"tried": (), "output": "", "failure": failure})


def read_screening(value: Mapping[str, Any]) -> Hunt:
    """The findings that an upload carries. Raises BadInput."""
    if len(text := json.dumps(value)) > MAX_CHARS:
        raise BadInput(f"it has more than {MAX_CHARS:,} characters")
    return _read(text.encode())


def as_uploads(
    hunt: Hunt, run: Upload, suite_of: Callable[[str], str] = lambda test: USUAL_SUITE
) -> list[Upload]:
    """One for each suite in which a test fails by itself. It is there as passing on a retry.

    They are made from `run`, which has no results.
    """
    failures: dict[str, list[Failure]] = {}
    for flake in (one for one in hunt.flakes if one.by_itself):
        failure = replace(flake.failure or Failure(test=""), test=flake.test, retried=True)
        failures.setdefault(flake.suite or suite_of(flake.test), []).append(failure)
    return [
        replace(run, suite=suite, passed=tuple(sorted(f.test for f in own)), failures=tuple(own))
        for suite, own in failures.items()
    ]


def empty_run(hunt: Hunt, commit: str, tree: str, origin: Origin, ci: CiJob, at: int) -> Upload:
    return Upload(
        commit=commit,
        tree=tree,
        suite=hunt.suite or USUAL_SUITE,
        variant=SCREENING,
        origin=origin,
        ci=ci,
        ran_at=at,
        exit_code=0,
        reports=(sha256(hunt.model_dump_json().encode()).hexdigest(),),
        whole=False,
    )


def nearest_suite(test: str, suites: Mapping[str, Iterable[str]]) -> str:
    """The suite with the test whose name starts most like this one's."""

    def likeness(suite: str) -> int:
        pairs = (zip(test, one, strict=False) for one in suites[suite])
        return max((len([*takewhile(lambda p: p[0] == p[1], each)]) for each in pairs), default=-1)

    return max(suites, key=likeness, default=USUAL_SUITE)
