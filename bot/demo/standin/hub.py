"""The stand-in itself: its server, its repositories, and its hold on webhooks and faults."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from flakewarden.bot.demo.standin import webhooks
from flakewarden.bot.demo.standin.branches import Edits
from flakewarden.bot.demo.standin.records import Installation
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest.server import Exchange, Fault, Server, Stall
from flakewarden.bot.demo.standin.shapes import accounts
from flakewarden.bot.demo.standin.site import Site
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER
from flakewarden.bot.demo.standin.webhooks import Delivery, DeliveryFailed, Try

_TEAM = {MAINTAINER: "admin", AUTHOR: "write"}


class StandIn(Site):
    """A GitHub on loopback, which tests and the demo drive.

    It listens while used as a context manager, and raises on leaving if a hook or a route did.
    """

    def __init__(
        self,
        folder: Path,
        *,
        permissions: Mapping[str, str],
        events: Collection[str],
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        super().__init__(folder, permissions, events, clock)
        self.sent: list[Delivery] = []
        self._tried: set[str] = set()
        self._names: dict[str, Repo] = {}  # in lower case, former names included
        self._server = Server(self, self._names)
        self.requests: list[Exchange] = self._server.log
        self.on_request: list[Callable[[Exchange], None]] = self._server.hooks

    def __enter__(self) -> Self:
        self.url = self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    @property
    def private_key(self) -> str:
        return self.credentials.private_key

    def create_repository(
        self,
        name: str,
        files: Edits | None = None,
        *,
        private: bool = False,
        collaborators: Mapping[str, str] = _TEAM,
        issues: bool = True,
        default_branch: str = "main",
        install: bool = True,
    ) -> Repo:
        """Makes a repository with one commit, and installs the App unless told not to.

        `name` is owner/name. A role is read, triage, write, maintain or admin.
        """
        with self.lock:
            taken = self._names.get(name.lower())
            if name.count("/") != 1 or (taken and taken.name.lower() == name.lower()):
                raise ValueError(f"{name} is taken, or is not of the form owner/name")
            repo = self._names[name.lower()] = Repo(
                self,
                name,
                private=private,
                collaborators=collaborators,
                issues=issues,
                default_branch=default_branch,
            )
            repo.orphan(default_branch, files or {}, author=MAINTAINER)
            if install:
                self.install(repo)
            return repo

    def rename(self, repo: Repo, name: str) -> None:
        """Renames a repository within its owner. The old name redirects."""
        with self.lock:
            changes = {"repository": {"name": {"from": repo.name.partition("/")[2]}}}
            repo.name = f"{repo.owner}/{name.rpartition('/')[2]}"
            self._names[repo.name.lower()] = repo
            accounts.emit(repo, "repository", MAINTAINER, action="renamed", changes=changes)

    def set_private(self, repo: Repo, private: bool = True) -> None:
        with self.lock:
            repo.private = private
            action = "privatized" if private else "publicized"
            accounts.emit(repo, "repository", MAINTAINER, action=action)

    def archive(self, repo: Repo, archived: bool = True) -> None:
        """Makes a repository read-only, or lifts that."""
        with self.lock:
            repo.archived = archived
            action = "archived" if archived else "unarchived"
            accounts.emit(repo, "repository", MAINTAINER, action=action)

    @contextmanager
    def lagging(self, repo: Repo, path: str = "", *, at: Repo | None = None) -> Iterator[None]:
        """Within the block, the API reads the repository as it was at the start. Webhooks go on.

        Only those reads lag in which the pattern `path` is found. `at` is a still earlier copy.
        """
        repo.replica = path, at or repo.copy()
        try:
            yield
        finally:
            repo.replica = None

    def transfer(self, repo: Repo, owner: str) -> None:
        """Moves a repository to a new owner. Only their installation, if any, hears of it."""
        with self.lock:
            changes = {"owner": {"from": {"user": accounts.user(self, repo.owner)}}}
            repo.name = f"{owner}/{repo.name.partition('/')[2]}"
            self._names[repo.name.lower()] = repo
            repo.installed = owner in self.installations
            accounts.emit(repo, "repository", MAINTAINER, action="transferred", changes=changes)

    def install(self, repo: Repo) -> None:
        """Adds a repository to its owner's one installation, which the first repository creates."""
        with self.lock:
            repo.installed = True
            if repo.owner in self.installations:
                self._announce_selection(repo, "added")
            else:
                self.installations[repo.owner] = Installation(
                    self.new_id(), repo.owner, self.clock()
                )
                self._announce(repo, "created", repositories=[accounts.repository_name(repo)])

    def uninstall(self, repo: Repo) -> None:
        """Takes a repository out of its installation, which goes with its last repository."""
        with self.lock:
            repo.installed = False
            if any(it.installed and it.owner == repo.owner for it in self._names.values()):
                self._announce_selection(repo, "removed")
            else:
                self._announce(repo, "deleted", repositories=[accounts.repository_name(repo)])
                del self.installations[repo.owner]

    def suspend(self, repo: Repo, suspended: bool = True) -> None:
        """Suspends the installation that the repository belongs to, or lifts that."""
        with self.lock:
            self.installations[repo.owner].suspended = suspended
            self._announce(repo, "suspend" if suspended else "unsuspend")

    def accept_permissions(self, repo: Repo) -> None:
        """The owner of the repository's installation accepts all that the App asks for."""
        with self.lock:
            self.installations[repo.owner].accepted = None
            self._announce(repo, "new_permissions_accepted")

    def deliver(
        self,
        order: Callable[[list[Delivery]], Iterable[Delivery]] | None = None,
        *,
        strict: bool = True,
    ) -> int:
        """Empties `pending`, sends what `order` makes of it, and returns how many were sent.

        A delivery that fails is sent again only if the App asks. Unless `strict` is off, it raises.
        """
        if self.webhook_url is None:
            raise DeliveryFailed("webhook_url is not set")
        with self.lock:
            batch, self.pending = self.pending, []
        batch = list(order(batch)) if order else batch
        for delivery in batch:
            self.sent.append(delivery)
            try:
                webhooks.send(delivery, self.webhook_url, self.webhook_secret)
            except DeliveryFailed:
                if strict:
                    raise
            finally:
                self._log(delivery, delivery.status)
        return len(batch)

    def drop(self, delivery: Delivery) -> None:
        """Times a pending delivery out on its way: GitHub lists it, and the App never sees it."""
        with self.lock:
            self.pending.remove(delivery)
            self._log(delivery, None)

    def fail(
        self,
        status: int | None = 502,
        *,
        method: str | None = None,
        path: str = "",
        times: int = 1,
        headers: Mapping[str, str] | None = None,
        message: str = "The stand-in was asked to fail",
        after: bool = False,
    ) -> Fault:
        """Fails the next requests in which the pattern `path` is found.

        A status of None drops the connection. With `after`, the request takes effect first.
        Set the fault's `times` to 0 to end it early.
        """
        fault = Fault(status, method, path, times, dict(headers or {}), message, after)
        with self.lock:
            self._server.faults.append(fault)
        return fault

    @contextmanager
    def stalled(self, path: str = "") -> Iterator[Stall]:
        """Within the block, no request in which the pattern `path` is found gets an answer."""
        self._server.stalls.append(stall := Stall(path))
        try:
            yield stall
        finally:
            self._server.end(stall)

    def expire_tokens(self) -> None:
        with self.lock:
            self.credentials.grants.clear()

    def _log(self, delivery: Delivery, status: int | None) -> None:
        with self.lock:
            again = delivery.guid in self._tried
            self._tried.add(delivery.guid)
            self.tries.append(Try(len(self.tries) + 1, delivery, self.clock(), status, again))

    def _announce_selection(self, repo: Repo, action: str) -> None:
        fields: dict[str, Any] = {"repositories_added": [], "repositories_removed": []}
        fields[f"repositories_{action}"] = [accounts.repository_name(repo)]
        fields |= {"repository_selection": "selected", "requester": None}
        self._announce(repo, action, "installation_repositories", **fields)

    def _announce(
        self, repo: Repo, action: str, event: str = "installation", **fields: Any
    ) -> None:
        fields["installation"] = accounts.installation(self, self.installations[repo.owner])
        self.emit(event, {"action": action, "sender": accounts.user(self, MAINTAINER), **fields})
