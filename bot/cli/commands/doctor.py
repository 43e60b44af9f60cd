"""`flakewarden doctor`"""

import re
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json
from flakewarden.bot.doctor.findings import Examined
from flakewarden.checks.errors import BadInput

app = typer.Typer()


@app.command()
def doctor(
    repositories: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OWNER/REPO]...", help="By default, all that have the App."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what to mend in the App's registration, the workflows and the policy.

    With no App credentials it examines the checkout's files. Exits 1 if there is a problem.
    """
    from flakewarden.bot.doctor import rounds
    from flakewarden.bot.runner.checkout import Checkout, GitFailed
    from flakewarden.bot.settings import Settings

    names, settings = [name.strip() for name in repositories or ()], Settings.load()
    if odd := [name for name in names if not re.fullmatch(r"[\w.-]+/[\w.-]+", name)]:
        raise BadInput(f"a repository is named as OWNER/REPO, not {odd[0]!r}")
    if names or settings.has_credentials:
        examinations = rounds.of_app(settings, names)
    else:
        try:
            examinations = rounds.of_checkout(Checkout.around(Path.cwd()).root)
        except GitFailed as error:
            cause = f"there are no App credentials here or in {settings.stored_at}"
            raise BadInput(f"{cause}, and no checkout to examine: {error}") from error
    rows = []
    for examined in examinations:
        rows += [{"subject": examined.subject, **asdict(one)} for one in examined.findings]
        if not as_json:
            _print(examined)
    levels = Counter(row["level"] for row in rows)
    if as_json:
        print_json({"ok": not levels["problem"], "findings": rows})
    else:
        counts = [(levels[level], level) for level in ("problem", "warning")]
        print(", ".join(f"{n} {level}{'' if n == 1 else 's'}" for n, level in counts) + ".")
    raise typer.Exit(1 if levels["problem"] else 0)


def _print(examined: Examined) -> None:
    lines = [examined.subject]
    for finding in examined.findings:
        lines.append(f"  {finding.level:<8} {finding.message}")
        lines += [f"  {'':<8} {finding.mend}"] if finding.mend else []
    # A job's name is the repository's text, and must not steer the terminal.
    print(*(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", line) for line in lines), "", sep="\n", flush=True)
