"""Users' text inside Markdown, where it has to stay text."""

import re
from urllib.parse import quote

_SPAN_CHARS = 500
_UNSEEN = re.compile(r"[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def clipped(text: str, chars: int) -> str:
    text = _UNSEEN.sub("\N{REPLACEMENT CHARACTER}", text)
    return text if len(text) <= chars else f"{text[: chars - 1]}…"


def code_span(text: str) -> str:
    text = clipped(re.sub(r"[\r\n]+", " ", text), _SPAN_CHARS) or " "
    fence, padding = fence_for(text, 1), " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def fence_for(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def linked(label: str, url: str) -> str:
    """`label` is Markdown already. It stays as it is unless the address is a web address."""
    return f"[{label}]({quote(url, safe=':/?#=&%+,;@')})" if re.match(r"https?://", url) else label
