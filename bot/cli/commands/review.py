"""`flakewarden review`"""

import sys
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flakewarden.bot.cli.output import json_flag, one_line, print_json
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repository.git import read_file

if TYPE_CHECKING:
    from flakewarden.checks.review import PatchFacts


@click.command()
@click.argument("base", metavar="BASE", help="The branch that the patch is for.")
@click.argument("head", metavar="HEAD", help="The patch's last commit.")
@click.option(
    "--suspect",
    "suspects",
    multiple=True,
    metavar="TEST",
    help="A flaky test's full identity. Repeatable.",
)
@json_flag
def review(base: str, head: str, suspects: tuple[str, ...], as_json: bool) -> None:
    """Find retries, skips, fixed sleeps and loosened assertions in a patch.

    Exits 1 if a finding blocks it.
    """
    from flakewarden.checks.review import review as review_patch

    for test in suspects:
        if not TestId.parse(test).path:
            raise BadInput(f"--suspect takes a test's full identity, with its file, not {test!r}")
    checkout = Checkout.around(Path.cwd())
    tip, last = checkout.require(base), checkout.require(head)
    start = checkout.merge_base(tip, last)
    if start is None:
        raise BadInput(
            f"{base!r} and {head!r} have no common commit here; "
            "in a shallow clone, run `git fetch --unshallow`"
        )
    findings = review_patch(checkout, start, last, _facts(checkout, tip, last, suspects))
    blocking = sum(finding.blocking for finding in findings)
    if as_json:
        print_json({"findings": [asdict(finding) for finding in findings]})
    else:
        for finding in findings:
            state = "blocks" if finding.blocking else "listed"
            print(one_line(f"{finding.path}:{finding.line}: {state}, {finding.rule}"))
            print(one_line(f"    {finding.message}"))
        if start == last:
            print(f"Nothing to review: {one_line(head)} has no commit that the base lacks.")
        else:
            print(f"{blocking} blocking, {len(findings) - blocking} listed.")
    sys.exit(1 if blocking else 0)


def _facts(checkout: Checkout, base: str, head: str, suspects: tuple[str, ...]) -> "PatchFacts":
    """What the review is told about the patch.

    With no ledger, the suspects are the tests that a lease, a claim or the user names.
    """
    from flakewarden.checks.gate.decisions import DECISIONS_PATH, read_decisions
    from flakewarden.checks.gate.leases import LEASES_PATH, lease_problems, read_leases
    from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
    from flakewarden.checks.identity.trailers import read_claims
    from flakewarden.checks.review import KnownTest, PatchFacts

    policy = read_policy(read_file(checkout, base, POLICY_PATH))
    leases = read_leases(read_file(checkout, base, LEASES_PATH))
    decisions = read_decisions(read_file(checkout, base, DECISIONS_PATH))
    new_shims = read_policy(read_file(checkout, head, POLICY_PATH)).shims
    claims = []
    for commit in checkout.commits(base, head):
        claims.append(read_claims(commit.message))
        for problem in claims[-1].problems:
            click.echo(f"warning: {commit.id[:12]}, {problem}", err=True)
    claimed = [fix.test for each in claims for fix in each.fixes]
    named = [*map(str.strip, suspects), *claimed, *(lease.test_id for lease in leases)]
    today = datetime.now(UTC).date()
    return PatchFacts(
        suspects=[KnownTest(test) for test in dict.fromkeys(named)],
        claimed=[KnownTest(test) for test in dict.fromkeys(claimed)],
        leased=[lease.test_id for lease in leases if not lease_problems(lease, policy, today)],
        decided_deletions=[row.test_id for row in decisions if row.test_id and row.coverage_lost],
        moves=[move for each in claims for move in each.moves],
        shims=[shim.path for shim in (*policy.shims, *new_shims)],
    )
