"""The addresses of the App's own pages."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlencode

_NAME_BYTES = 2_400  # percent-encoded, that still fits a request line; a part of a name will do


@dataclass(frozen=True)
class Links:
    """The addresses of a repository's pages, about one pull request or branch."""

    base: str
    judged: Mapping[str, object]

    def to(self, path: str = "", **query: object) -> str:
        asked = urlencode({**query, **self.judged}, quote_via=quote)
        return f"{self.base}{path}{'?' if asked else ''}{asked}"

    def test(self, name: str) -> str:
        start = name.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
        return self.to("/test", name=start)

    def attempt(self, digest: str) -> str:
        return f"{self.base}/attempts/{digest}"

    def of_pull(self, number: int) -> "Links":
        return Links(self.base, {"pull": number})
