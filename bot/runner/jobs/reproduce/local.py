"""From what was typed in a checkout to a request. On a runner, the App makes the request."""

from dataclasses import dataclass, replace
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import from_root, suite_and_test
from flakewarden.bot.runner.harness.run_dirs import temp_root
from flakewarden.bot.runner.jobs.reproduce.folder import read_folder
from flakewarden.bot.runner.jobs.reproduce.request import Request, changed_causes
from flakewarden.checks.attempts import ATTEMPTS_PATH, next_look
from flakewarden.checks.attempts.conditions import Conditions, check_conditions
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import DECISIONS_PATH, read_decisions
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.identity.trailers import Claim, read_claims
from flakewarden.checks.repository.git import UnknownCommit

_MAX_SHIM_BYTES = 16 * 2**20


@dataclass(frozen=True, kw_only=True)
class Typed:
    """The arguments of `reproduce`, as they were typed."""

    test: str
    suite: str
    fix: str
    parent: str | None
    causes: list[str]
    conditions: Conditions


def local_request(checkout: Checkout, typed: Typed) -> Request:
    """The request for what was typed. Raises BadInput for a wrong call, before anything runs."""
    if not all(path.isprintable() for path in typed.causes):
        raise BadInput("--cause takes one line of text")
    conditions, shim = local_conditions(checkout, typed.conditions)
    policy = read_policy(checkout.working_file(POLICY_PATH))
    fix = checkout.require(typed.fix)
    parent = checkout.require(typed.parent) if typed.parent else _first_parent(checkout, fix)
    suite, test = suite_and_test(checkout, typed.test, typed.suite, policy)
    claims = _claims(checkout, parent, fix, test, suite)
    causes = [from_root(checkout, path) for path in typed.causes]
    causes = causes or [path for claim in claims for path in claim.causes]
    bundle = read_folder(checkout.root / ATTEMPTS_PATH)
    decisions = read_decisions(checkout.working_file(DECISIONS_PATH))
    return Request(
        test=test,
        suite=suite,
        parent=parent,
        fix=fix,
        causes=tuple(dict.fromkeys(causes)) or changed_causes(checkout, parent, fix),
        mechanism=claims[-1].mechanism if claims else None,
        conditions=conditions,
        policy=policy,
        look=next_look(bundle, test, suite, policy, decisions),
        shim=shim,
    )


def local_conditions(checkout: Checkout, typed: Conditions) -> tuple[Conditions, bytes | None]:
    """The conditions with their paths from the root, and the bytes of the user's own shim."""
    shim = _read_shim(typed.preload)
    check_conditions(typed, shim)
    temp_root(checkout.root)
    after = tuple(from_root(checkout, name.strip()) for name in typed.after)
    return replace(typed, after=after), shim


def _read_shim(path: str | None) -> bytes | None:
    if path is None or is_builtin(path):
        return None
    try:
        with Path(path).expanduser().open("rb") as stream:
            content = stream.read(_MAX_SHIM_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot read --preload {path}: {error.strerror}") from error
    if len(content) > _MAX_SHIM_BYTES:
        raise BadInput(f"--preload {path} is over the limit of {_MAX_SHIM_BYTES >> 20} MiB")
    return content


def _first_parent(checkout: Checkout, fix: str) -> str:
    parents = checkout.commit(fix).parents
    if not parents:
        raise BadInput(f"{fix[:12]} is the first commit, and has no parent to compare it with")
    if not checkout.resolve(parents[0]):
        raise BadInput(f"this clone lacks the parent of {fix[:12]}: run `git fetch --deepen=1`")
    return parents[0]


def _claims(checkout: Checkout, parent: str, fix: str, test: str, suite: str) -> list[Claim]:
    """The claims about this test.

    Those in the fix's own commits, and those that point back at it from a later one.
    """
    try:
        inside = checkout.commits(parent, fix)
    except UnknownCommit as error:
        raise BadInput(f"this clone lacks a commit between {parent[:12]} and {fix[:12]}") from error
    later = checkout.git("log", "-z", "--format=%B", "-i", f"--grep={fix[:7]}", f"{fix}..HEAD")
    claims = [claim for commit in inside for claim in read_claims(commit.message).fixes]
    claims += [
        claim for text in later.split("\0") for claim in read_claims(text).fixes if claim.fix
    ]
    ids = [commit.id for commit in inside]
    return [
        claim
        for claim in claims
        if (names_test(claim.test, suite, test) or names_test(test, suite, claim.test))
        and (not claim.fix or any(commit.startswith(claim.fix) for commit in ids))
    ]
