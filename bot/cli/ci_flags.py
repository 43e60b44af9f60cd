"""The flags that `run` and `upload` share."""

from typing import Annotated

import typer

_ELSEWHERE = "Outside GitHub Actions"


def _elsewhere(text: str, least: int | None = None) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(help=text, min=least, rich_help_panel=_ELSEWHERE)
    return option


Suite = Annotated[str, typer.Option(help="The name of this set of tests.")]
Variant = Annotated[
    str | None, typer.Option(help="The matrix cell. By default the job, system and runtime.")
]
Shard = Annotated[str, typer.Option(metavar="I/N", help="Which part of the suite this job runs.")]
Repo = Annotated[str | None, _elsewhere("OWNER/NAME. By default from the origin remote.")]
Branch = Annotated[str | None, _elsewhere("The branch that was pushed to.")]
Pull = Annotated[int | None, _elsewhere("The pull request's number.", 1)]
Head = Annotated[str | None, _elsewhere("The pull request's head, if a merge of it is tested.")]
Target = Annotated[str | None, _elsewhere("The branch that the pull request merges into.")]
CiUrl = Annotated[str | None, _elsewhere("A link to this job.")]
CiRun = Annotated[str | None, _elsewhere("The id of this CI run.")]
Attempt = Annotated[int | None, _elsewhere("Which attempt of that run this is.", 1)]
