"""Leases as git has them, for a job that has no App to ask."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.context import Context
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.leases import LEASES_PATH, lease_problems, read_leases
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.identity.ids import endings
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.runs.upload import Failure, Owned, Upload
from flakewarden.checks.signatures import has_text, sign


def owned_in_git(upload: Upload, context: Context, today: date) -> Iterator[Owned | str]:
    """The tests whose every failure is under a live lease, and why other leases do not hold.

    A lease's row has no messages, so only the App can tell a breakage at a leased location.
    """
    commit = _lease_commit(context)
    leases = read_leases(read_file(context.checkout, commit, LEASES_PATH))
    policy = read_policy(read_file(context.checkout, commit, POLICY_PATH))
    failures: dict[str, list[Failure]] = defaultdict(list)
    for failure in upload.failures:
        failures[failure.test].append(failure)
    owned = False
    for test, failed in failures.items():
        objections = []
        for lease in (lease for lease in leases if lease.names(upload.suite, test)):
            locations = {sign(failure).location for failure in failed if has_text(failure)}
            if problems := lease_problems(lease, policy, today):
                objections.append(problems[0].message)
            elif lease.locations and (new := locations - set(lease.locations)):
                objections.append(f"it does not cover this kind of failure ({min(new)})")
            else:
                yield Owned(test=test, owner=lease.owner, expires_on=lease.expires_on.isoformat())
                owned = True
                break
        else:
            yield from (f"the lease on {test} does not hold: {why}" for why in objections)
            yield from (
                f"the lease on {lease.test_id} does not hold: its test_id has to be {test}"
                for lease in leases
                if not objections and _is_near(lease.test_id, test)
            )
    if owned:
        yield (
            "with no App to ask, a lease goes by the kind of failure alone; the flakewarden check"
            " also compares the message, and is red if a change broke the test"
        )
    if LEASES_PATH in context.modified | context.untracked:
        yield f"the uncommitted changes to {LEASES_PATH} do not count"


def _is_near(name: str, test: str) -> bool:
    """Whether a name is the test's without its start or a last space, or with a `subTest`."""
    is_subtest = name.startswith((f"{test} (", f"{test} ["))
    return is_subtest or name == test.rstrip() or test.endswith(endings(name))


def _lease_commit(context: Context) -> str:
    """The commit whose leases count.

    Never a pull request's own commit, which could lease its own failures.
    """
    origin, checkout = context.origin, context.checkout
    if not origin.pull and not origin.target:
        return context.commit.id
    if base := origin.base or context.event_base:
        return checkout.resolve(base) or _fetch(checkout, base)
    if not origin.target:
        raise BadInput("the pull request's base branch is unknown; pass --target")
    return (
        checkout.resolve(f"refs/remotes/origin/{origin.target}")
        or checkout.resolve(f"refs/heads/{origin.target}")
        or _fetch(checkout, f"refs/heads/{origin.target}")
    )


def _fetch(checkout: Checkout, revision: str) -> str:
    # --depth would make a full clone shallow.
    shallow = checkout.git("rev-parse", "--is-shallow-repository") == "true"
    depth = ["--depth=1"] if shallow else []
    try:
        checkout.git("fetch", "--quiet", "--no-tags", *depth, "--", "origin", revision)
    except GitFailed as error:
        raise BadInput(f"the base is not in this checkout, and {error}") from error
    return checkout.require("FETCH_HEAD")
