"""From what was typed in a checkout to a request. On a runner, the App makes the request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import from_root, suite_and_test
from flakewarden.bot.runner.harness.run_dirs import temp_root
from flakewarden.bot.runner.jobs.reproduce.folder import held_folder, read_folder
from flakewarden.bot.runner.jobs.reproduce.request import Request, changed_causes
from flakewarden.checks.attempts import ATTEMPTS_PATH, Older, next_look
from flakewarden.checks.attempts.conditions import Conditions, check_conditions
from flakewarden.checks.attempts.looks import share_looks
from flakewarden.checks.attempts.renames import all_names, moves_of, oldest_name, without_suite
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import DECISIONS_PATH, read_decisions
from flakewarden.checks.gate.policy import POLICY_PATH, Policy, read_policy
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.identity.trailers import Claim, Move, read_claims
from flakewarden.checks.jobs.reproduce import LookPlan
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.text.quoting import unquote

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
    failed_on: Sequence[str] = ()
    accepted_by: str | None = None


def local_request(checkout: Checkout, typed: Typed) -> Request:
    """The request for what was typed. Raises BadInput for a wrong call, before anything runs."""
    if not all(path.isprintable() for path in typed.causes):
        raise BadInput("--cause takes one line of text")
    conditions, shim = local_conditions(checkout, typed.conditions)
    policy = read_policy(checkout.working_file(POLICY_PATH))
    fix = checkout.require(typed.fix)
    parent = checkout.require(typed.parent) if typed.parent else _first_parent(checkout, fix)
    suite, test = suite_and_test(checkout, typed.test, typed.suite, policy)
    own, earlier = (
        declared_moves(checkout, suite, f"{parent}..{fix}"),
        declared_moves(checkout, suite, parent),
    )
    claims = _claims(checkout, parent, fix, all_names(test, own), suite)
    causes = [from_root(checkout, path) for path in typed.causes]
    causes = causes or [path for claim in claims for path in claim.causes]
    request = Request(
        test=test,
        suite=suite,
        parent=parent,
        fix=fix,
        causes=tuple(dict.fromkeys(causes)) or changed_causes(checkout, parent, fix),
        mechanism=claims[-1].mechanism if claims else None,
        conditions=conditions,
        policy=policy,
        look=local_look(checkout, test, suite, policy, [*earlier, *own]),
        shim=shim,
    )
    names = all_names(oldest_name(test, own), earlier)[::-1]
    commits = dict.fromkeys(map(checkout.require, typed.failed_on))
    if len(commits) > (most := policy.reproduce.max_pairs):
        raise BadInput(
            f"--failed-on names {len(commits)} commits, and reproduce.max_pairs is {most}"
        )
    if typed.accepted_by is not None and not (
        typed.accepted_by.strip() and typed.accepted_by.isprintable()
    ):
        raise BadInput("--accepted-by takes a person's name")
    plan = LookPlan(
        moves=moves_of([test, *conditions.after], own),
        earlier_names=tuple(names[1:]),
        older=tuple(_older(checkout, commit, request, names) for commit in commits),
        accepted_by=typed.accepted_by,
    )
    return replace(request, plan=plan)


def local_look(
    checkout: Checkout, test: str, suite: str, policy: Policy, moves: Sequence[Move]
) -> int:
    """The number of the test's next look in this checkout."""
    bundle = read_folder(held_folder(checkout), checkout.root / ATTEMPTS_PATH)
    decisions = read_decisions(checkout.working_file(DECISIONS_PATH))
    return next_look(bundle, test, suite, policy, decisions, moves=moves)


def declared_moves(checkout: Checkout, suite: str, commits: str) -> list[Move]:
    """The moves that these commits declare, oldest first."""
    log = checkout.git(
        "log", "-z", "--reverse", "--format=%B", "-i", "--grep=Flake-move", commits, "--"
    )
    return [
        without_suite(move, suite) for text in log.split("\0") for move in read_claims(text).moves
    ]


def _older(checkout: Checkout, commit: str, request: Request, names: Sequence[str]) -> Older:
    """The commit, with what it has at the causes and in the test's file."""
    files = (TestId.parse(name).container for name in names)
    file = next((path for path in files if checkout.blob_id(commit, path)), None)
    on_parent = TestId.parse(names[0]).container
    paths = [file if file and path == on_parent else path for path in request.causes]
    blobs = [checkout.blob_id(commit, path) if path else None for path in (*paths, file)]
    return Older(commit=commit, blobs=tuple(blobs), file=file)


def local_conditions(checkout: Checkout, typed: Conditions) -> tuple[Conditions, bytes | None]:
    """The conditions with their paths from the root, and the bytes of the user's own shim."""
    shim = _read_shim(typed.preload)
    check_conditions(typed, shim)
    temp_root(checkout.root)
    names = (name.strip() for name in typed.after)
    after = tuple(from_root(checkout, unquote(n) if n.startswith('"') else n) for n in names)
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


def _claims(
    checkout: Checkout, parent: str, fix: str, names: Sequence[str], suite: str
) -> list[Claim]:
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
        if any(share_looks(claim.test, name, suite) for name in names)
        and (not claim.fix or any(commit.startswith(claim.fix) for commit in ids))
    ]
