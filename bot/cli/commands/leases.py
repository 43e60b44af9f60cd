"""`flakewarden leases check`: judges the checkout's lease file."""

import sys
from datetime import UTC, date, datetime
from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, one_line, print_json
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput

leases = click.Group("leases", help="Work with the lease file.")


@leases.command()
@click.option("--today", metavar="YYYY-MM-DD", help="Judge on this day, not today in UTC.")
@json_flag
def check(today: str | None, as_json: bool) -> None:
    """Judge the lease file in this checkout. Exits 1 if a lease is invalid."""
    from flakewarden.checks.gate.leases import LEASES_PATH, lease_problems, read_leases
    from flakewarden.checks.gate.policy import POLICY_PATH, read_policy

    day = _day(today)
    checkout = Checkout.around(Path.cwd())
    policy = read_policy(checkout.working_file(POLICY_PATH))
    data = checkout.working_file(LEASES_PATH)
    judged = {lease: lease_problems(lease, policy, day) for lease in read_leases(data)}
    invalid = sum(map(bool, judged.values()))
    if as_json:
        rows = [
            {
                "test_id": lease.test_id,
                "valid": not problems,
                "problems": [problem.message for problem in problems],
                "codes": [problem.code for problem in problems],
            }
            for lease, problems in judged.items()
        ]
        print_json({"leases": rows})
    elif data is None:
        print(f"No leases: there is no {LEASES_PATH}.")
    else:
        for lease, problems in judged.items():
            print(f"{'invalid' if problems else 'live   '}  {one_line(lease.test_id)}")
            live = f"{one_line(lease.owner)} owns it through {lease.expires_on}"
            for line in [problem.message for problem in problems] or [live]:
                print(f"         {line}")
        print(f"{len(judged) - invalid} live, {invalid} invalid on {day} (UTC).")
    sys.exit(1 if invalid else 0)


def _day(written: str | None) -> date:
    from flakewarden.checks.text.rows import read_day

    try:
        return datetime.now(UTC).date() if written is None else read_day(written)
    except ValueError as error:
        raise BadInput(f"--today {error}") from error
