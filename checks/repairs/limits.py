"""What no repair may do, whoever wrote it. These rules need no run."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from flakewarden.checks.attempts import ATTEMPTS_PATH
from flakewarden.checks.gate.files import GATE_PATHS
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.properties.sealed import is_sealed
from flakewarden.checks.review.paths import Kind, kind_of
from flakewarden.checks.text.documents import shown
from flakewarden.checks.text.quoting import repository_path

MOST_FILES = 20
MOST_BYTES = 2**20  # of its files together

_PLAIN_MODES = ("100644", "100755")
_GITS_OWN = (".git", ".gitattributes", ".gitmodules")


def out_of_bounds(files: Mapping[str, bytes | None], policy: Policy) -> str | None:
    """Why no repair may leave these files so, if none may. None is a file that is deleted."""
    for path, content in files.items():
        if what := off_limits(path, policy):
            return f"It changes {shown(path)}, which is {what}."
        if content is None:
            return f"It deletes {shown(path)}, and a repair only adds and changes files."
        if not _is_text(content):
            return f"It leaves {shown(path)} as something else than UTF-8 text."
    if len(files) > MOST_FILES:
        return f"It changes {len(files)} files, and a repair may change {MOST_FILES}."
    if sum(len(content or b"") for content in files.values()) > MOST_BYTES:
        return f"The files that it changes hold over {MOST_BYTES >> 20} MiB."
    return None


def off_limits(path: str, policy: Policy) -> str | None:
    """What the path is, if no repair may touch it."""
    if repository_path(path) != path or not path.isprintable() or "\\" in path:
        return "no plain path inside the repository"
    folded = path.casefold()  # as some file systems do

    def reaches(*places: str) -> bool:
        """Whether it is one of them, is in one, or would stand where a folder above one does."""
        ends = [f"{place.casefold()}/" for place in places]
        return any(f"{folded}/".startswith(end) or end.startswith(f"{folded}/") for end in ends)

    if any(part in _GITS_OWN for part in folded.split("/")):
        return "git's own"
    if reaches(*GATE_PATHS, *(shim.path for shim in policy.shims)):
        return "one of the gate's files, which set the rules of Flakewarden's check"
    if reaches(ATTEMPTS_PATH):
        return "where attempts to prove a fix are kept"
    if reaches(".github") or kind_of(folded) is Kind.WORKFLOW:
        return "a workflow or a setting of GitHub's"
    if folded.rpartition("/")[2] == "codeowners":
        return "the list of code owners"
    if policy.properties and is_sealed(policy.properties, path):
        return "sealed: the policy lets it change only with a second person's approval"
    return None


def not_a_file(path: str, modes: Mapping[str, str]) -> str | None:
    """Why the path cannot be written as a plain file, given git's mode of each of the commit's."""
    above = (path[:at] for at, mark in enumerate(path) if mark == "/")
    is_folder = path not in modes and any(other.startswith(f"{path}/") for other in modes)
    if is_folder or any(map(modes.get, above)) or modes.get(path, "100644") not in _PLAIN_MODES:
        return f"It changes {shown(path)}, which is a link, a folder or a submodule, or is in one."
    return None


def added_lines(before: bytes | None, after: bytes | None) -> str:
    """The lines that are new, and not just moved or indented anew."""
    old, new = (
        [line.strip() for line in (content or b"").decode(errors="replace").splitlines()]
        for content in (before, after)
    )
    known = set(old)
    return "\n".join(line for line in new if line not in known)


def _is_text(content: bytes) -> bool:
    return b"\0" not in content and content.decode(errors="replace").encode() == content


def bears_on(paths: Iterable[str], directory: str) -> bool:
    """Whether a change to these files may matter to the suite that is run in this folder.

    Any suite may use the product's code, and a `conftest.py` serves the folders below it.
    """
    folder = PurePosixPath(directory)
    return any(
        kind_of(str(path)) is not Kind.TEST
        or path.is_relative_to(folder)
        or folder.is_relative_to(path.parent)
        for path in map(PurePosixPath, paths)
    )
