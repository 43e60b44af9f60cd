"""`flakewarden measure`: a test's failure rates, or a suite's dependence on order."""

import sys

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.checks.attempts.conditions import Conditions, read_variable
from flakewarden.checks.errors import BadInput


@click.command(cls=Sectioned)
@flags.test(default="", show_default=False)
@flags.rev
@flags.suite
@click.option(
    "--runs", type=int, metavar="N", help="By default 50 alone and 50 in the suite, or 10 shuffled."
)
@click.option("--shuffled", is_flag=True, help="Check the whole suite in shuffled orders.")
@click.option("--each-alone", is_flag=True, help="Check each test of the suite alone.")
@flags.env
@flags.setup
@flags.alongside
@flags.preload
@flags.order_seed
@flags.after
@flags.twice
@flags.load
@flags.copies
@flags.jobs
@flags.timeout
@flags.command
@json_flag
def measure(
    test: str,
    rev: str,
    suite: str,
    runs: int | None,
    shuffled: bool,
    each_alone: bool,
    env: tuple[str, ...],
    setup: str | None,
    alongside: str | None,
    preload: str | None,
    order_seed: int | None,
    after: tuple[str, ...],
    twice: bool,
    load: int,
    copies: int,
    jobs: int,
    timeout: float,
    command: str | None,
    as_json: bool,
) -> None:
    """Count how often a test fails alone and in its suite, or check a whole suite."""
    from flakewarden.bot.cli.measuring import check_suite_here, local_job, measure_here

    if not (test or shuffled or each_alone):
        raise BadInput("name a test with --test, or check the suite with --shuffled --each-alone")
    conditions = Conditions(
        runs=runs,
        env=dict(map(read_variable, env)),
        setup=setup,
        alongside=alongside,
        preload=preload,
        order_seed=order_seed,
        after=after,
        twice=twice,
        load=load,
        copies=copies,
        jobs=jobs,
        timeout=flags.whole_seconds(timeout),
        command=command,
    )
    local = local_job(test or None, suite, rev, conditions)
    if shuffled or each_alone:
        sys.exit(check_suite_here(*local, shuffled, each_alone, as_json))
    sys.exit(measure_here(*local, as_json))
