"""Which repository a team's workflows take the action from.

Flakewarden has no public home, and whoever owns the name in `uses:` runs code in the team's CI. So
the name is one that the user gave, installed from, or owns.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from flakewarden.bot.cli.extras import install_record
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.shipped import UNNAMED_ACTION
from flakewarden.checks.errors import BadInput

_NAME = r"(?P<owner>[a-z0-9][\w-]*)/(?P<repo>[\w.-]+?)"
_FLAGS = re.ASCII | re.IGNORECASE
_GIVEN = re.compile(rf"{_NAME}(?:/deploy/action)?@(?P<ref>\w[\w./+-]*)", _FLAGS)
_REMOTE = re.compile(
    rf"(?:[a-z+]+://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?::\d+/|[:/]){_NAME}(?:\.git)?/?", _FLAGS
)


@dataclass(frozen=True)
class ActionAddress:
    uses: str
    advice: str = ""  # what must be true before a workflow can use it


@dataclass(frozen=True)
class _Remote:
    host: str
    owner: str
    repo: str


def given_address(text: str) -> ActionAddress:
    if not (found := _GIVEN.fullmatch(text.strip())):
        raise BadInput("--action takes OWNER/REPO@REF: a copy of Flakewarden, and a commit or tag")
    return ActionAddress(_uses(found["owner"], found["repo"], found["ref"]))


def likely_address(checkout: Checkout) -> ActionAddress:
    """Where this copy was installed from, or else a repository of the checkout's owner."""
    url, commit = _installed_from()
    origin = _origin(checkout)
    source, own = _on_github(url), _on_github(origin)
    host = own and own.host if origin else "github.com"
    if source and commit and source.host == host:  # on another host, the name may be anybody's
        advice = f"See that {source.owner}/{source.repo} has the commit {commit[:12]}."
        return ActionAddress(_uses(source.owner, source.repo, commit), advice)
    if own:
        what = f"Flakewarden's commit {commit[:12]}" if commit else "Flakewarden's branch main"
        advice = (
            f"Push {what} to {own.owner}/flakewarden, from which the workflows take the action.\n"
            "To take it from elsewhere, change `uses:`, or give `init` --action OWNER/REPO@REF."
        )
        return ActionAddress(_uses(own.owner, "flakewarden", commit or "main"), advice)
    advice = (
        "Push Flakewarden to a repository of yours on GitHub. Put its owner and commit in place\n"
        "of <owner> and <commit>, below and in the runner workflow. `init --action` does that too."
    )
    return ActionAddress(UNNAMED_ACTION, advice)


def _uses(owner: str, repo: str, ref: str) -> str:
    return f"{owner}/{repo}/deploy/action@{ref}"


def _installed_from() -> tuple[str, str]:
    """A git URL and a commit. Either may be empty."""
    record = install_record()
    url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id", "")
    if record.get("subdirectory"):
        return "", ""
    if not url.startswith("file:"):
        return url, commit
    clone = Checkout(Path(url2pathname(urlsplit(url).path)))
    with suppress(BadInput, OSError):
        if (clone.root / ".git").exists():  # and not a folder inside another repository
            return _origin(clone), commit or clone.require("HEAD")
    return "", commit


def _origin(checkout: Checkout) -> str:
    with suppress(BadInput):
        return checkout.git("config", "--get", "remote.origin.url")
    return ""


def _on_github(url: str) -> _Remote | None:
    """The repository at a URL, if its host is GitHub's by the look of it."""
    found = _REMOTE.fullmatch(url.partition("?")[0])
    host = found["host"].lower().removeprefix("ssh.").removeprefix("www.") if found else ""
    if found and re.search(r"^github\..|\.ghe\.com$", host):
        return _Remote(host, found["owner"], found["repo"])
    return None
