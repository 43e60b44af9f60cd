"""What `cargo nextest list` prints."""

import json
from typing import NamedTuple

from flakewarden.checks.identity.ids import Notation

AS_JSON = ("--message-format", "json")


class Listed(NamedTuple):
    binary: str
    name: str
    is_selected: bool  # by the filters, and not ignored

    @property
    def identity(self) -> str:
        return Notation.COLONS.join(dict.fromkeys((self.binary, self.name)))


def read_listing(printed: bytes) -> list[Listed] | None:
    """None if this is no listing. Cargo's own messages may come before it."""
    try:
        return [
            Listed(binary, name, test["filter-match"]["status"] == "matches")
            for binary, suite in json.loads(printed.splitlines()[-1])["rust-suites"].items()
            for name, test in suite["testcases"].items()
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
