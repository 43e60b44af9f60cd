"""Property checks on a user's machine. Every `run` imports this file, so it loads little."""

import re
from typing import TYPE_CHECKING

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput

if TYPE_CHECKING:
    from flakewarden.checks.gate.policy.model import Properties

# Reading the policy in earnest loads pydantic, which would delay every project's tests.
_POLICY_PATH = ".github/flakewarden.toml"
_MAY_HAVE_TABLE = re.compile(rb"(?m)^[^#=\n]*\bproperties\b")


def property_table(checkout: Checkout) -> "Properties | None":
    """The `[properties]` table, from the working copy of the policy."""
    data = checkout.working_file(_POLICY_PATH)
    if not _MAY_HAVE_TABLE.search(data or b""):
        return None
    from flakewarden.checks.gate.policy import read_policy

    return read_policy(data).properties


def write_working_file(checkout: Checkout, path: str, content: bytes) -> None:
    try:
        (checkout.root / path).parent.mkdir(parents=True, exist_ok=True)
        (checkout.root / path).write_bytes(content)
    except OSError as error:
        raise BadInput(f"cannot write {path}: {error.strerror}") from error
