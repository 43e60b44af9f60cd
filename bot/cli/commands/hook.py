"""`flakewarden hook`: the git hooks."""

import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import read_file

if TYPE_CHECKING:
    from flakewarden.checks.gate.leases import Lease
    from flakewarden.checks.gate.policy import Policy
    from flakewarden.checks.gate.policy.model import Properties
    from flakewarden.checks.reasons import Reason

hook = click.Group("hook", help="Git hooks that catch mistakes before a push.")

_SCISSORS = re.compile(r"^\S+ -{24} >8 -{24}$", re.MULTILINE)


@hook.command("commit-msg")
@click.argument("file", type=click.Path(path_type=Path), help="The file with the message.")
def commit_msg(file: Path) -> None:
    """Refuse a commit message with a malformed Flake trailer."""
    from flakewarden.checks.identity.trailers import FORMS, MECHANISMS, read_claims

    try:
        text = file.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from error
    message = re.sub(r"(?m)^#.*", "", _SCISSORS.split(text)[0])
    if problems := read_claims(message).problems:
        _refuse(
            *(f"commit message, {problem}" for problem in problems),
            "\nThe trailers are written like this:\n",
            *(f"    {form}" for form in FORMS),
            f"\nMechanisms: {', '.join(MECHANISMS)}.",
            f"Your message is still in {file}.",
        )


@hook.command("pre-commit")
def pre_commit() -> None:
    """Refuse staged changes that break the gate's files.

    Those are the policy, the leases, the decisions and the seal.
    """
    from flakewarden.checks.gate.decisions import DECISIONS_PATH, read_decisions
    from flakewarden.checks.gate.leases import LEASES_PATH, read_leases
    from flakewarden.checks.gate.policy import POLICY_PATH, read_policy

    checkout = Checkout.around(Path.cwd())
    staged = checkout.git("write-tree")
    parents = [commit for name in ("HEAD", "MERGE_HEAD") if (commit := checkout.resolve(name))]
    readers = {POLICY_PATH: read_policy, DECISIONS_PATH: read_decisions, LEASES_PATH: read_leases}
    faults: list[str] = []
    for path, read in readers.items():
        data = read_file(checkout, staged, path)
        before = [read_file(checkout, parent, path) for parent in parents]
        if data is None or data in before:
            continue
        try:
            read(data)
            if path == LEASES_PATH:
                policy = read_policy(read_file(checkout, staged, POLICY_PATH))
                faults += _row_faults(data, before, policy)
        except BadInput as error:
            faults.append(str(error))
    if parents:
        faults += _sealed_faults(checkout, staged, parents)
    if faults:
        _refuse(*dict.fromkeys(faults))


def _sealed_faults(checkout: Checkout, staged: str, parents: list[str]) -> Iterator[str]:
    """What the commit does wrong to sealed paths.

    It goes by the policy before this commit, as the check goes by the base branch's.
    """
    from flakewarden.bot.runner.properties.wording import explain
    from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
    from flakewarden.checks.properties.seal import seal_problems
    from flakewarden.checks.properties.sealed import is_sealed, mixed_change

    def changed(commit: str) -> set[str]:
        return {change.path for change in checkout.changes(commit, staged)}

    try:
        table = read_policy(read_file(checkout, parents[0], POLICY_PATH)).properties
    except BadInput:
        return  # a broken policy must not stop the commit that mends it
    if table is None:
        return
    # What a merge takes from either side is not this commit's change.
    paths = set.intersection(*map(changed, parents))
    if mixed := mixed_change(table, paths):
        yield from explain(mixed)
    elif paths and (mixed := _mixed_on_branch(checkout, staged, parents, table)):
        # Only a warning: the pull request may be for another base than the default branch.
        first, *rest = explain(mixed)
        print(f"flakewarden: warning: on this branch, {first}", *rest, sep="\n", file=sys.stderr)
    if any(is_sealed(table, path) for path in paths):
        for problem in seal_problems(checkout, staged, table):
            yield from explain(problem)


def _mixed_on_branch(
    checkout: Checkout, staged: str, parents: list[str], table: "Properties"
) -> "Reason | None":
    from flakewarden.checks.properties.sealed import mixed_change

    default = checkout.resolve("refs/remotes/origin/HEAD")
    if not default or len(parents) > 1 or not (start := checkout.merge_base(default, parents[0])):
        return None
    return mixed_change(table, [change.path for change in checkout.changes(start, staged)])


def _row_faults(data: bytes, before: list[bytes | None], policy: "Policy") -> Iterator[str]:
    from flakewarden.checks.gate.leases import (
        LEASES_PATH,
        lease_problems,
        new_row_problems,
        read_leases,
        write_lease,
    )

    try:
        old = {lease for version in before for lease in read_leases(version)}
    except BadInput:
        return  # This commit mends a broken file, in which old rows cannot be told from new ones.
    today = datetime.now(UTC).date()
    for lease in read_leases(data):
        problems = (*lease_problems(lease, policy, today), *new_row_problems(lease))
        if problems and lease not in old:
            row = _mended(lease, {problem.code for problem in problems}, policy, today)
            for earlier in old:
                if earlier.test_id == row.test_id and earlier.expires_on < row.expires_on:
                    row = replace(row, renewals=max(row.renewals, earlier.renewals + 1))
            yield "\n".join(
                [
                    f"{LEASES_PATH}: the lease of {lease.test_id!r} is refused.",
                    *(f"  - {problem.message}" for problem in problems),
                    "  Paste this row in its place, and fill in anything in capitals:",
                    textwrap.indent(write_lease(row), "    "),
                ]
            )


def _mended(lease: "Lease", codes: set[str], policy: "Policy", today: date) -> "Lease":
    """The lease with its dates put right.

    What only a person knows gets a placeholder that is itself refused.
    """
    from flakewarden.checks.gate.leases import lease_end

    if codes & {"expired", "too-long"}:
        lease = replace(lease, leased_on=today, expires_on=lease_end(today, policy.lease_days))
    reason = "WHY IT FAILS" if "waiver" in codes or not lease.reason else lease.reason
    return replace(
        lease,
        owner="TODO" if "no-owner" in codes else lease.owner,
        reason=f"{reason}, #ISSUE" if codes & {"waiver", "no-ticket"} else reason,
        leased_on=lease.leased_on or today,
        failure_rate={"in_ci": "FAILURES/RUNS"} if "no-rate" in codes else lease.failure_rate,
    )


def _refuse(first: str, *lines: str) -> None:
    print(f"flakewarden: {first}", *lines, sep="\n", file=sys.stderr)
    sys.exit(1)
