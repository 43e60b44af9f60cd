"""Tells an agent's work from what it and its test runs left lying about."""

import re
from collections.abc import Callable, Collection

from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.repairs.limits import off_limits
from flakewarden.checks.review.paths import is_code, kind_of

# Some agents list their own files in `.gitignore`.
_CACHE = re.compile(
    r"(?:^|/)(?:__pycache__|node_modules|site-packages|[^/]*\.egg-info|\.aider[^/]*"
    r"|\.(?:gitignore|\w*cache|hypothesis|tox|nox|venv|claude|codex|cursor|gemini))(?:/|$)"
)
_BUILT = re.compile(r"(?:^|/)(?:build|dist|target|coverage|htmlcov|\.eggs)/")
_OTHER_CODE = (".rs", ".kt", ".rb")


def meant(
    changed: Collection[str],
    tracked: Collection[str],
    added: Callable[[str], str],
    policy: Policy,
) -> list[str]:
    """Those of the changed paths that belong to the patch.

    A new file does if it is code or a setting, or if a line that is `added` to one names it. One
    that is off limits stays too, to be refused.
    """
    built = {path[: found.end()] for path in changed if (found := _BUILT.search(path))}
    made = [folder for folder in built if not any(path.startswith(folder) for path in tracked)]
    made += [path.removesuffix("pyvenv.cfg") for path in changed if path.endswith("/pyvenv.cfg")]
    paths = [path for path in changed if not (_CACHE.search(path) or path.startswith((*made,)))]
    sure = [
        path
        for path in paths
        if path in tracked
        or is_code(path)
        or path.endswith(_OTHER_CODE)
        or kind_of(path)
        or off_limits(path, policy)
    ]
    text = "\n".join(map(added, sure))
    return [p for p in paths if p in sure or p.rpartition("/")[2] in text]
