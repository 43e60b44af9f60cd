"""`flakewarden measure`: a test's failure rates, or a suite's dependence on order."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.checks.errors import BadInput


@click.command(cls=Sectioned)
@flags.test(default="", show_default=False)
@flags.rev
@flags.suite
@click.option(
    "--runs", type=int, metavar="N", help="By default 50 alone and 50 in the suite, or 10 shuffled."
)
@click.option("--alone", is_flag=True, help="Leave out the runs in the suite.")
@click.option("--shuffled", is_flag=True, help="Check the whole suite in shuffled orders.")
@click.option("--each-alone", is_flag=True, help="Check each test of the suite alone.")
@flags.every_condition
@json_flag
def measure(
    test: str,
    rev: str,
    suite: str,
    alone: bool,
    shuffled: bool,
    each_alone: bool,
    as_json: bool,
    **typed_flags: Any,
) -> None:
    """Count how often a test fails alone and in its suite, or check a whole suite."""
    from flakewarden.bot.cli.measuring import check_suite_here, local_job, measure_here

    if not (test or shuffled or each_alone):
        raise BadInput("name a test with --test, or check the suite with --shuffled --each-alone")
    conditions = flags.conditions_of(**typed_flags)
    if alone and (shuffled or each_alone or conditions.order_seed is not None):
        raise BadInput("--alone is for one test by itself: leave out the flags that run its suite")
    local = local_job(test or None, suite, rev, conditions)
    if shuffled or each_alone:
        sys.exit(check_suite_here(*local, shuffled, each_alone, as_json))
    sys.exit(measure_here(*local, alone, as_json))
