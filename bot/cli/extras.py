"""Whether an extra is installed, and the command that installs it.

Flakewarden is not on PyPI, where its bare name would find nothing or a stranger's package. So the
command names the source that this copy came from, which installers record in direct_url.json.
"""

import json
import re
import shlex
import sys
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit
from urllib.request import url2pathname

from flakewarden.checks.errors import BadInput

_OF_AN_EXTRA = re.compile(r"""(?P<name>[\w.-]+)[^;]*; *extra *== *["'](?P<extra>[\w-]+)["']""")
_WORKFLOW = "In the runner workflow, add 'flakewarden[runner]' to the end of the pip install line."


def require(extra: str, command: str) -> None:
    if not has(extra):
        advice = [install_advice(extra), *([_WORKFLOW] if command == "work" else [])]
        raise BadInput(f"`{command}` needs the extra [{extra}]. " + "\n".join(advice))


def has(extra: str) -> bool:
    """Whether all of an extra's packages are here. Installers keep no record of extras."""
    ours = _installed("flakewarden")
    if ours is None:  # it runs from its source, and nothing says what it needs
        return True
    needs = filter(None, map(_OF_AN_EXTRA.fullmatch, ours.requires or ()))
    return all(_installed(need["name"]) for need in needs if need["extra"] == extra)


def install_record() -> dict[str, Any]:
    """Where this copy came from, if its installer says."""
    ours = _installed("flakewarden")
    record: dict[str, Any] = json.loads((ours and ours.read_text("direct_url.json")) or "{}")
    return record


def install_advice(extra: str) -> str:
    ours, origin = distribution("flakewarden"), install_record()
    url = origin.get("url", "")
    source, note = _source(origin) if url else "SOURCE", ""
    if not url:
        note = "\nSOURCE is Flakewarden's git URL (git+https://...) or a wheel's URL."
    elif _without_credentials(url) != url:
        note = "\nThe address is shown without its credentials or query. Put them back."
    if origin.get("dir_info", {}).get("editable"):
        wanted = ["--editable", f"{url2pathname(urlsplit(url).path)}[{extra}]"]
    else:
        wanted = [f"flakewarden[{extra}] @ {source}"]
    return f"Install it with:\n\n    {shlex.join([*_installer(ours), *wanted])}\n{note}".rstrip()


def _installed(name: str) -> Distribution | None:
    try:
        return distribution(name)
    except PackageNotFoundError:
        return None


def _source(origin: dict[str, Any]) -> str:
    """The URL that installs this very version again."""
    url = _without_credentials(origin["url"])
    if vcs := origin.get("vcs_info"):
        url = url.replace("file:///", "file://localhost/")  # an older pip wants a host here
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return url


def _without_credentials(url: str) -> str:
    """A token may stand as the user, as the password or in the query. `git@` is no secret."""
    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    return urlunsplit(parts._replace(netloc=parts.netloc if user == "git" else host, query=""))


def _installer(ours: Distribution) -> list[str]:
    """pipx and `uv tool` must be told themselves, or their next upgrade drops the extra."""
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return ["pipx", "install", "--force"]
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return ["uv", "tool", "install"]
    if (ours.read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable]
    return [sys.executable, "-m", "pip", "install"]
