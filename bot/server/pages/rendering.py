"""From a template to a response that can run no script and load nothing."""

import shlex
from base64 import b64encode
from datetime import UTC, datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from aiohttp import web
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from flakewarden.bot.server.pages.chart import chart
from flakewarden.checks.text.spans import clipped
from flakewarden.handlers.views.markdown import count

_TEXT_CHARS = 200_000
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable(["image", "autolink"])


def render(template: str, *, status: int = 200, forms_to: str = "", **values: Any) -> web.Response:
    """Renders a page under a strict content security policy.

    `forms_to` is an origin, besides our own, that the page's forms may be sent to.
    """
    style = _style()
    policy = [
        "default-src 'none'",
        f"style-src 'sha256-{b64encode(sha256(style.encode()).digest()).decode()}'",
        "img-src data:",
        f"form-action 'self' {forms_to}".strip(),
        "base-uri 'none'",
        "frame-ancestors 'none'",
    ]
    headers = {
        "Content-Security-Policy": "; ".join(policy),
        "Referrer-Policy": "strict-origin",  # an address may hold a test's name, or a secret
        "Cache-Control": "no-store",
        "X-Robots-Tag": "noindex, nofollow",
    }
    page = _environment().get_template(f"{template}.html").render(style=Markup(style), **values)
    return web.Response(text=page, status=status, content_type="text/html", headers=headers)


@cache
def _style() -> str:
    return files(__package__).joinpath("style.css").read_text("utf-8")


def _visible(value: object) -> object:
    """Shows control characters, and those that reverse the text around them, as a mark."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return clipped(value.replace("\r\n", "\n"), _TEXT_CHARS)
    return value


def _moment(at: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(at).astimezone(UTC).strftime(form)


def _duration(seconds: int) -> str:
    if seconds < 90:
        return f"{seconds} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        chart=chart,
        count=count,
        duration=_duration,
        thousands=lambda number: f"{number:,}",
        markdown=lambda text: Markup(_MARKDOWN.render(text)),
        moment=_moment,
        shell=shlex.join,
    )
    return environment
