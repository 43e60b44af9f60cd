"""Shows the App's Markdown in a terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_WIDEST = 100
_UNPRINTABLE = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f\N{WORD JOINER}]")


def print_markdown(markdown: str, margin: str = "") -> None:
    width = min(shutil.get_terminal_size().columns, _WIDEST) - len(margin)
    for line in _UNPRINTABLE.sub("", "\n".join(_lines(markdown, width))).strip("\n").split("\n"):
        print(f"{margin}{line}".rstrip())


def _lines(markdown: str, width: int) -> Iterator[str]:
    """The text, wrapped. Code blocks are not, so that a command can be pasted."""
    in_list = False
    for token in MarkdownIt("commonmark").parse(markdown):
        if token.type.startswith("bullet_list"):
            in_list = token.nesting > 0
            yield from () if in_list else [""]
        elif token.type == "fence":
            yield from (f"    {line}" for line in token.content.splitlines())
            yield ""
        elif token.type == "inline":
            indents = ("- ", "  ") if in_list else ("", "")
            for line in "".join(_text(token.children or ())).split("\n"):
                yield from textwrap.wrap(
                    line,
                    width,
                    initial_indent=indents[0],
                    subsequent_indent=indents[1],
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            yield from () if in_list else [""]


def _text(tokens: Iterable[Token]) -> Iterator[str]:
    address = ""
    for token in tokens:
        if token.type == "link_open":
            address = str(token.attrs["href"])
        elif token.type == "link_close":
            yield f" <{address}>"
        else:
            yield "\n" if token.type == "softbreak" else token.content
