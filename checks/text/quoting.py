"""The quotes round a test's name or a path, in trailers and slash commands."""

import json
import re

QUOTE_MARKS = "\"'`“”„‘’"
QUOTED = r"""(?:"(?:[^"\\\n]|\\.)*"|``.+?``|`[^`\n]+`|[“”„].+?[“”"]|[‘’'].+?[‘’'])"""

# What GitHub would turn into a mention, a reference, a link, HTML or the end of a code span.
_LIVE = re.compile(r"[@#<`]|:(?=//)|(?<=gh)-(?=\d)|(?<=www)\.|(?<=\])\(", re.IGNORECASE)


def unquote(written: str) -> str:
    """Takes the quotes off. Double ones are a JSON string where they can be, others literal."""
    if not re.fullmatch(QUOTED, written):
        return written
    try:
        return str(json.loads(written, strict=False))
    except ValueError:
        marks = 2 if written.startswith("``") else 1
        return written[marks:-marks].strip()


def is_inert(text: str) -> bool:
    """Whether the text is printable, and holds nothing that GitHub would act on."""
    return text.isprintable() and not _LIVE.search(text)


def defanged(text: str) -> str:
    """The text, looking the same, with nothing that GitHub acts on, in Markdown or outside it."""
    return _LIVE.sub(lambda live: f"{live[0]}\N{WORD JOINER}", " ".join(text.split()))


def json_string(text: str) -> str:
    """The text as a JSON string on one line, with nothing in it that GitHub acts on."""
    escaped = json.dumps(text, ensure_ascii=not text.isprintable())
    return _LIVE.sub(lambda live: f"\\u{ord(live[0]):04x}", escaped)


def repository_path(path: str) -> str | None:
    """The path as git spells it, or None if it does not stay inside the repository."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return None if path.startswith("/") or ".." in parts else "/".join(parts) or None
