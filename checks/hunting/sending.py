"""A hunt as the App gets it, and the runs that a screening stands for in the ledger."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

from flakewarden.checks.bodies.body import validator
from flakewarden.checks.errors import BadInput
from flakewarden.checks.hunting.causes import by_cause
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.runs.upload import SCREENING, CiJob, Failure, Origin, Upload

MOST_FLAKES, _MOST_LISTED, _OUTPUT_CHARS = 200, 50, 2_000
MAX_CHARS = 2**21  # of its JSON
_USUAL_SUITE = "tests"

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


def read_screening(text: str) -> Hunt:
    """Raises BadInput."""
    if len(text) > MAX_CHARS:
        raise BadInput(f"it has more than {MAX_CHARS:,} characters")
    return _read(text.encode(errors="replace"))


def as_uploads(
    hunt: Hunt,
    *,
    commit: str,
    tree: str,
    origin: Origin,
    ci: CiJob,
    ran_at: int,
    suites: dict[str, str],
) -> Iterator[Upload]:
    """One for each suite. A test that fails by itself is in it as one that passed on a retry.

    `suites` may name the suite that a test is known in. The first upload carries the findings.
    """
    failures: dict[str, list[Failure]] = {}
    for flake in (one for one in hunt.flakes if one.by_itself):
        failure = replace(flake.failure or Failure(test=""), test=flake.test, retried=True)
        suite = suites.get(flake.test) or flake.suite or _USUAL_SUITE
        failures.setdefault(suite, []).append(failure)
    plain = tuple(flake.model_copy(update={"failure": None}) for flake in hunt.flakes)
    text = hunt.model_copy(update={"flakes": plain}).model_dump_json()
    for place, (suite, own) in enumerate((failures or {_USUAL_SUITE: []}).items()):
        yield Upload(
            commit=commit,
            tree=tree,
            suite=suite,
            variant=SCREENING,
            origin=origin,
            ci=ci,
            ran_at=ran_at,
            exit_code=0,
            reports=(sha256(text.encode()).hexdigest(),),
            passed=tuple(sorted(failure.test for failure in own)),
            failures=tuple(own),
            whole=False,
            screening="" if place else text,
        )
