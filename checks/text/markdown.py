"""Which lines of a comment or a description are its author's own words."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt("commonmark").disable("inline")
# Code spans and quoted names are matched first, so that a comment's marks stay text in them.
_COMMENT = re.compile(r'`[^`\n]*`|"[^"\n]*"|(?P<comment><!--.*?(?:(?P<closed>-->)|\Z))', re.DOTALL)
_HTML_EXAMPLE = re.compile(r"<(pre|code|blockquote)\b.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)


def unfenced_lines(text: str) -> list[str]:
    """The lines, with code fences and HTML comments blanked."""
    return _blanked(text, ("fence",))


def own_lines(text: str) -> list[str]:
    """The lines, with quotations, code blocks of any kind and HTML comments blanked."""
    return _blanked(text, ("fence", "code_block", "blockquote_open"))


def _blanked(text: str, kinds: tuple[str, ...]) -> list[str]:
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    for token, span in _blocks(lines):
        block = "\n".join(lines[span])
        if token.type in kinds:
            block = "\n" * block.count("\n")
        elif token.type == "inline":
            block = _COMMENT.sub(
                lambda found: _blank(found) if found["closed"] else found[0], block
            )
        elif token.type == "html_block":
            block = _COMMENT.sub(
                lambda found: _blank(found) if found["comment"] else found[0], block
            )
            block = _HTML_EXAMPLE.sub(_blank, block)
        lines[span] = block.split("\n")
    return lines


def _blocks(lines: list[str]) -> Iterator[tuple[Token, slice]]:
    for token in _BLOCKS.parse("\n".join(lines)):
        if token.map and token.map[0] < token.map[1]:
            yield token, slice(*token.map)


def _blank(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
