"""`flakewarden doctor`: what to mend in a checkout or an installation."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from flakewarden.bot.cli import extras
from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.bot.doctor.checkout import examine_checkout
from flakewarden.bot.doctor.findings import Examined, warning
from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.checks.errors import BadInput


@click.command()
@click.argument(
    "repositories", nargs=-1, metavar="[OWNER/REPO]...", help="By default, all that have the App."
)
@json_flag
def doctor(repositories: tuple[str, ...], as_json: bool) -> None:
    """Say what to mend in the App's registration, the workflows and the policy.

    With no App credentials it examines the checkout's files. Exits 1 if there is a problem.
    """
    names = [name.strip() for name in repositories]
    if odd := [name for name in names if not re.fullmatch(r"[\w.-]+/[\w.-]+", name)]:
        raise BadInput(f"a repository is named as OWNER/REPO, not {odd[0]!r}")
    examinations = _with_server(names) if extras.has("server") else _without_server(names)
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
    sys.exit(1 if levels["problem"] else 0)


def _with_server(names: list[str]) -> Iterable[Examined]:
    from flakewarden.bot.doctor.github import examine_on_github
    from flakewarden.bot.settings import Settings

    settings = Settings.load()
    if names or settings.has_credentials:
        return examine_on_github(settings, names)
    try:
        return _checkout_alone("No credentials are set here")
    except GitFailed as error:
        cause = f"there are no App credentials here or in {settings.stored_at}"
        raise BadInput(f"{cause}, and no checkout to examine: {error}") from error


def _without_server(names: list[str]) -> Iterable[Examined]:
    cause = "`doctor` needs the extra [server] to examine more than the checkout that it runs in."
    if not (names or os.environ.get("FLAKEWARDEN_APP_ID")):
        with suppress(GitFailed):
            return _checkout_alone("The extra [server] is not installed here")
        cause = "this is no git checkout. Run `doctor` in one, or on the server with [server]."
    raise BadInput(f"{cause} {extras.install_advice('server')}")


def _checkout_alone(cause: str) -> list[Examined]:
    message = f"{cause}, so its registration was not examined."
    mend = "Run `flakewarden doctor` where `serve` runs, too."
    return [
        Examined("The App", [warning("no-credentials", message, mend)]),
        examine_checkout(Checkout.around(Path.cwd()).root),
    ]


def _print(examined: Examined) -> None:
    lines = [examined.subject]
    for finding in examined.findings:
        lines.append(f"  {finding.level:<8} {finding.message}")
        lines += [f"  {'':<8} {finding.mend}"] if finding.mend else []
    # A job's name is the repository's text, and must not steer the terminal.
    print(*(re.sub(r"[\0-\x1f\x7f-\x9f]", " ", line) for line in lines), "", sep="\n", flush=True)
