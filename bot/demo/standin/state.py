"""One repository's stored state. The driver's verbs are layered on it, a module for each topic."""

import copy
import functools
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Concatenate, ParamSpec, Self, TypeVar

from flakewarden.bot.demo.standin.objects import Person, Store
from flakewarden.bot.demo.standin.records import Check, Group, Installation, Issue, Pull, Refusal
from flakewarden.bot.demo.standin.site import Site

AUTHOR, MAINTAINER = "author", "maintainer"
WEB_FLOW = "web-flow"  # the committer of whatever GitHub itself commits
_DOMAIN = "@users.noreply.github.test"


def person(login: str) -> Person:
    """A login's name and address in git. An address in its place is someone unknown to GitHub."""
    name, at, _ = login.partition("@")
    return Person(name, login if at else login + _DOMAIN)


def login_of(someone: Person) -> str | None:
    return someone.email.removesuffix(_DOMAIN) if someone.email.endswith(_DOMAIN) else None


class State:
    """One repository's data: the bottom layer of its driver."""

    def __init__(
        self,
        site: Site,
        name: str,
        *,
        private: bool,
        collaborators: Mapping[str, str],
        issues: bool,
        default_branch: str,
    ) -> None:
        self.site = site
        self.id = site.new_id()
        self.name = name
        self.private = private
        self.collaborators = dict(collaborators)
        self.has_issues = issues
        self.default_branch = default_branch
        self.at = site.clock()
        self.installed = False
        self.archived = False
        self.blocked = False  # by GitHub, as after a takedown notice
        self.replica: tuple[str, Self] | None = None  # an earlier state, and the paths it answers
        self.store = Store(site.folder / f"{self.id}.git", default_branch)
        self.tips: dict[str, str] = {}  # by branch; a fork's branch is `owner:name`
        self.numbered: dict[int, Issue] = {}  # issues and pull requests share their numbers
        self.updated: dict[int, datetime] = {}  # when each last changed
        self.deleted: set[int] = set()
        self.checks: list[Check] = []
        self.suites: dict[str, int] = {}  # the App's check suite on each commit
        self.queue: list[Group] = []
        # By branch: the required checks, each with the App that it is pinned to. None is enforced.
        self.rulesets: dict[str, list[dict[str, int | None]]] = {}
        self.protections: dict[str, dict[str, int | None]] = {}

    @property
    def owner(self) -> str:
        return self.name.partition("/")[0]

    @property
    def url(self) -> str:
        return f"{self.site.web_url}/{self.name}"

    @property
    def api_url(self) -> str:
        return f"{self.site.url}/repos/{self.name}"

    @property
    def installation(self) -> Installation | None:
        """The installation that reaches this repository now, if any."""
        installation = self.site.installations.get(self.owner) if self.installed else None
        return None if installation is None or installation.suspended else installation

    @property
    def issues(self) -> list[Issue]:
        return [issue for issue in self._present() if not isinstance(issue, Pull)]

    @property
    def pulls(self) -> list[Pull]:
        return [pull for pull in self._present() if isinstance(pull, Pull)]

    def issue(self, which: Issue | int) -> Issue:
        """An issue or a pull request."""
        number = which if isinstance(which, int) else which.number
        if number in self.deleted:
            raise Refusal(410, "This issue was deleted")
        if number not in self.numbered:
            raise Refusal(404, "Not Found")
        issue = self.numbered[number]
        if not isinstance(issue, Pull):
            self._need_issues()
        return issue

    def pull(self, which: Pull | int) -> Pull:
        pull = self.numbered.get(which) if isinstance(which, int) else which
        if not isinstance(pull, Pull):
            raise Refusal(404, "Not Found")
        return pull

    def role(self, login: str) -> str:
        roles = {name.lower(): role for name, role in self.collaborators.items()}
        return roles.get(login.lower(), "none" if self.private else "read")

    def sha(self, ref: str) -> str:
        """The commit that a branch or an id stands for."""
        sha = self.tips.get(ref) or self.store.resolve(ref)
        if sha is None:
            raise Refusal(422, f"No commit found for SHA: {ref}")
        return sha

    def copy(self) -> Self:
        """The repository as it is now, which later changes leave alone."""
        with (lock := self.site.lock):
            return copy.deepcopy(self, {id(self.site): self.site, id(lock): lock})

    def _present(self) -> list[Issue]:
        with self.site.lock:
            return [issue for number, issue in self.numbered.items() if number not in self.deleted]

    def _need_issues(self) -> None:
        if not self.has_issues:
            raise Refusal(410, "Issues are disabled for this repo")


_S = TypeVar("_S", bound=State)
_P = ParamSpec("_P")
_R = TypeVar("_R")


def locked(verb: Callable[Concatenate[_S, _P], _R]) -> Callable[Concatenate[_S, _P], _R]:
    """Runs a verb under the site's lock, so that the App never sees half of what a person does."""

    @functools.wraps(verb)
    def whole(self: _S, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        with self.site.lock:
            return verb(self, *args, **kwargs)

    return whole
