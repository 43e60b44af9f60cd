"""Where one repository's git objects are read by REST, and kept."""

from dataclasses import dataclass
from typing import Any

from flakewarden.bot.github.api import Api
from flakewarden.bot.github.cache import Cache
from flakewarden.handlers.ports.github import Repository

REPO = "/repos/{owner}/{repo}"


def named(name: str) -> dict[str, Any]:
    """The variables of `REPO` for a repository's full name."""
    owner, _, repo = name.partition("/")
    return {"owner": owner, "repo": repo}


@dataclass
class Source:
    api: Api
    repository: Repository  # replaced when it turns out to have another name
    cache: Cache

    def where(self, **variables: Any) -> dict[str, Any]:
        return named(self.repository.name) | variables

    def get(self, path: str, **variables: str | int) -> Any:
        return self.api.get(REPO + path, self.where(**variables), etag=False)

    def key(self, *parts: str) -> tuple[object, ...]:
        # By repository, so that knowing an id does not open another repository's object.
        return (self.repository.id, *parts)
