"""The corpus as it is on disk, which is what the tests will read."""

import os

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.properties.wording import explain
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.properties.seal import SEAL_PATH, compare_seal
from flakewarden.checks.text.documents import shown

_PATHS_A_CALL = 500


def corpus_files(checkout: Checkout, table: Properties) -> dict[str, str]:
    """The blob id that each file would get, so that a checkout's line ends make no difference."""
    root = checkout.root.resolve()
    listing = checkout.git_bytes(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", table.corpus
    )
    try:
        names = set(listing.decode().split("\0")) - {""}
    except UnicodeDecodeError as error:
        raise BadInput(f"a file's name in {table.corpus} is not UTF-8; rename it") from error
    paths = sorted(name for name in names if os.path.lexists(root / name))
    for path in (table.corpus, *paths):
        if os.path.realpath(root / path) != str(root / path):
            raise BadInput(
                f"{shown(path)} is a symlink, or behind one, so the seal would not cover "
                "what the tests read; put the file itself in the corpus"
            )
    if table.corpus in paths:
        raise BadInput(f"the corpus {table.corpus} should be a folder of this repository")
    blobs = []
    for start in range(0, len(paths), _PATHS_A_CALL):
        blobs += checkout.git("hash-object", "--", *paths[start : start + _PATHS_A_CALL]).split()
    return dict(zip(paths, blobs, strict=True))


def seal_faults(checkout: Checkout, table: Properties) -> list[str]:
    """How the corpus differs from its seal, as lines for the user. Empty if it does not."""
    problems = compare_seal(checkout.working_file(SEAL_PATH), corpus_files(checkout, table))
    return [line for problem in problems for line in explain(problem)]
