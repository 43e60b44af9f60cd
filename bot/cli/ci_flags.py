"""What the commands of a CI job share. The flags are named as the fields of `Flags`."""

from functools import partial

import click

from flakewarden.bot.cli.sections import InSection, stacked

_elsewhere = partial(click.option, cls=InSection, section="Outside GitHub Actions")
_FROM_ONE = click.IntRange(1)

command = click.argument(
    "command", nargs=-1, required=True, metavar="-- COMMAND...", help="The test command."
)
reports = click.argument(
    "reports",
    nargs=-1,
    required=True,
    metavar="REPORT...",
    help="JUnit XML files, folders or globs.",
)

_OPTIONS = (
    click.option("--suite", default="tests", help="The name of this set of tests."),
    click.option("--variant", help="The matrix cell. By default the job, system and runtime."),
    click.option(
        "--shard",
        default="",
        show_default=False,
        metavar="I/N",
        help="Which part of the suite this job runs.",
    ),
)
_OF_THE_JOB = (
    _elsewhere("--repo", help="OWNER/NAME. By default from the origin remote."),
    _elsewhere("--branch", help="The branch that was pushed to."),
    _elsewhere("--pull", type=_FROM_ONE, metavar="N", help="The pull request's number."),
    _elsewhere("--head", help="The pull request's head, if a merge of it is tested."),
    _elsewhere("--target", help="The branch that the pull request merges into."),
    _elsewhere("--ci-url", help="A link to this job."),
    _elsewhere("--ci-run", help="The id of this CI run."),
    _elsewhere("--attempt", type=_FROM_ONE, metavar="N", help="Which attempt of that run this is."),
)

of_the_job = stacked(*_OF_THE_JOB)
options = stacked(*_OPTIONS, *_OF_THE_JOB)
