"""Puts users' text into Markdown so that it stays text.

A template writes any plain string as a code span, so forgetting a filter is safe.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from jinja2.ext import Extension
from markupsafe import Markup

from flakewarden.checks.commands import quote
from flakewarden.checks.identity.trailers import MECHANISMS, write_move
from flakewarden.checks.reasons import Reason
from flakewarden.checks.text.quoting import defanged
from flakewarden.checks.text.spans import clipped, code_span, fence_for, linked

MAX_BYTES = 65_535  # of a body. GitHub documents characters, and counts bytes
_BLOCK_CHARS = 4_000
_HANDLE = re.compile(r"@?([A-Za-z0-9][\w-]*(?:/[\w.-]*\w)?)", re.ASCII)
_SYNTAX = re.compile(r"[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])")


def say(template: str, block: str, /, **values: Any) -> Markup:
    """Renders a block of the template, which is one file or a folder of them."""
    name = block.replace("-", "_")
    loaded = _holders(template)[name]
    return Markup("".join(loaded.blocks[name](loaded.new_context(values))).strip())


def said(reason: Reason, **more: Any) -> Markup:
    return say("reasons", reason.code, **{**more, **reason.details})


def fitted(sections: Iterable[str], cut: str, limit: int = MAX_BYTES) -> str:
    """As many whole sections as fit the limit, and then `cut` for the rest.

    A cut could end inside a code block, or inside a character.
    """
    kept: list[str] = []
    room = limit - 400
    for section in filter(None, sections):
        room -= len(section.encode()) + 2
        if room < 0:
            kept.append(cut)
            break
        kept.append(section)
    return "\n\n".join(kept)


def span(text: str) -> Markup:
    return Markup(code_span(text))


def block(text: str, language: str = "text", chars: int = _BLOCK_CHARS) -> Markup:
    text = clipped(re.sub(r"\r\n?", "\n", text), chars)
    fence = fence_for(text, 3)
    return Markup(f"{fence}{language}\n{text}\n{fence}")


def prose(text: str) -> Markup:
    """Escaped text: for a sentence with users' words in it, or one that may go into a commit."""
    return Markup(_SYNTAX.sub(r"\\\g<0>", defanged(clipped(text, _BLOCK_CHARS))))


def advice(text: str) -> Markup:
    """Prose whose backticks mark code. One in a test's name can only move those marks."""
    parts = text.split("`")
    if len(parts) % 2 == 0 or not all(parts[1::2]) or not all(parts[2:-1:2]):
        return prose(text)
    marked = (span(part) if at % 2 else _padded(part) for at, part in enumerate(parts))
    return Markup("").join(marked)


def _padded(text: str) -> Markup:
    before, after = " " * text[:1].isspace(), " " * (text[-1:].isspace() and bool(text.strip()))
    return Markup(f"{before}{prose(text)}{after}")


def link(label: Markup, url: str) -> Markup:
    return Markup(linked(label, url))


def handle_of(owner: str) -> str | None:
    """The login or org/team that an owner is, if it is one."""
    found = _HANDLE.fullmatch(owner)
    return found[1] if found else None


def mention(owner: str) -> Markup:
    handle = handle_of(owner)
    return Markup(f"@{handle}") if handle else span(owner)


def count(number: int, one: str, many: str = "") -> Markup:
    return Markup(f"{number:,} {one if number == 1 else many or f'{one}s'}")


def _finalize(value: object) -> object:
    return span(value) if isinstance(value, str) and not isinstance(value, Markup) else value


class _JoinedLines(Extension):
    """Lets a template continue a line with a backslash, since GitHub keeps line breaks."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"\\\n *", "", source)


@cache
def _holders(template: str) -> dict[str, Template]:
    """The file that holds each of the template's blocks."""
    environment, starts = _environment(), (f"{template}.md", f"{template}/")
    files = environment.list_templates(filter_func=lambda file: file.startswith(starts))
    return {name: one for one in map(environment.get_template, files) for name in one.blocks}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,  # so that what a block or a filter returns is told from users' text
        finalize=_finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=[_JoinedLines],
    )
    environment.filters.update(
        advice=advice, block=block, count=count, link=link, mention=mention, prose=prose, said=said
    )
    environment.filters.update(short=lambda commit: commit[:7], trailer=write_move, typed=quote)
    environment.globals.update(say=say, mechanisms=MECHANISMS)
    return environment
