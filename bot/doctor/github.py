"""Examines the App, its installations and their repositories, as GitHub has them."""

from collections.abc import Iterator, Sequence
from functools import partial

import yaml

from flakewarden.bot.doctor.branch_rules import examine_rules
from flakewarden.bot.doctor.findings import Examined, Remark, ok, problem, warning
from flakewarden.bot.doctor.registration import (
    examine_app,
    examine_delivery,
    examine_installation,
    examine_webhook,
)
from flakewarden.bot.doctor.repository import examine_repository
from flakewarden.bot.doctor.workflows import FOLDER
from flakewarden.bot.github.registry import Registration, RegistrationClient
from flakewarden.bot.settings import Settings
from flakewarden.bot.shipped import shipped
from flakewarden.checks.repository.git import read_file
from flakewarden.handlers.ports.github import GitHubError, Refused, Repository


def examine_on_github(settings: Settings, names: Sequence[str]) -> Iterator[Examined]:
    """The App and the named repositories; with no names, all that it is installed on."""
    settings.require_credentials()
    api = settings.github_api_url
    with RegistrationClient(
        app_id=settings.app_id, private_key=settings.key(), api_url=api
    ) as github:
        try:
            yield from _rounds(github, settings, names)
        except GitHubError as error:
            yield Examined("GitHub", [_no_answer(error, api)])


def _rounds(
    github: RegistrationClient, settings: Settings, names: Sequence[str]
) -> Iterator[Examined]:
    manifest = yaml.safe_load(shipped("app.yml"))
    app, installations = github.registration(settings.github_web_url), github.installations()
    found = examine_app(app, manifest)
    found.append(examine_webhook(app, github.webhook_url(), settings.public_url))
    if found[-1].level == "ok" and (latest := github.latest_delivery()):
        found.append(examine_delivery(app, latest))
    if not (settings.client_id and settings.client_secret):
        found.append(_no_sign_in(app, settings))
    if not installations:
        found.append(_not_installed(app, "anywhere"))
    yield Examined(f"The App {app.name}", found)
    owners = {name.partition("/")[0].lower() for name in names}
    for one in installations:
        if not names or one.account.lower() in owners:
            subject = f"Its installation on {one.account}"
            yield Examined(subject, examine_installation(one, app, manifest))
            for repository in () if names else github.installed(one.id):
                yield Examined(repository.name, _repository(github, app, repository))
    for name in names:
        named = github.find(name)
        found = _repository(github, app, named) if named else [_not_installed(app, "here")]
        yield Examined(name, found)


def _repository(
    github: RegistrationClient, app: Registration, repository: Repository
) -> list[Remark]:
    if repository.archived:
        return [ok("archived", "It is archived, so the App leaves it alone.")]
    git, branch = github.remote(repository), repository.default_branch
    try:
        if (tip := git.branch_tip(branch)) is None:
            return [warning("empty", f"{branch} has no commit yet.", "Push one.")]
        found = examine_repository(partial(read_file, git, tip), git.files(tip, FOLDER))
        return found + examine_rules(github.branch_rules(repository), repository, app)
    except Refused as error:
        message = f"The App cannot read it: {error}."
        return [problem("unreadable", message, "Grant the permissions that are named above.")]


def _not_installed(app: Registration, where: str) -> Remark:
    message = f"The App is not installed {where}."
    return problem("not-installed", message, f"Install it at {app.install_url}.")


def _no_sign_in(app: Registration, settings: Settings) -> Remark:
    return warning(
        "no-sign-in",
        "Nobody can sign in, so the pages of private repositories open only with a token.",
        f"At {app.settings_url}, add the callback URL {settings.public_url}/signed-in and make a "
        "client secret. Set FLAKEWARDEN_CLIENT_ID and FLAKEWARDEN_CLIENT_SECRET.",
    )


def _no_answer(error: GitHubError, api: str) -> Remark:
    if isinstance(error, Refused) and error.status in (401, 404):
        mend = "Check FLAKEWARDEN_APP_ID, the private key, and this machine's clock."
        return problem("credentials", f"{api} does not accept the App: {error}.", mend)
    mend = "Check FLAKEWARDEN_GITHUB_API_URL, HTTPS_PROXY, and that this machine can reach it."
    return problem("unreachable", f"The examination stopped at {api}: {error}.", mend)
