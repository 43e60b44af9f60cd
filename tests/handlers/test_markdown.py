"""Whatever a test says, it stays text."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markupsafe import Markup

from flakewarden.handlers.views import markdown

ROOT = Path(__file__).parent.parent.parent
PIECES = [
    *"`*_[]()<>#@!&|~$\\\n\r \t",
    "```",
    "www.a.test",
    "https://a.test",
    "a@b.test",
    "GH-1",
    "x",
]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
GITHUB = MarkdownIt("gfm-like")
GITHUB.linkify.set({"fuzzy_link": False})  # GitHub links no bare name, such as 0.pw


@pytest.mark.parametrize("write", [markdown.span, markdown.prose, markdown.advice])
@settings(derandomize=True, max_examples=400, deadline=None)
@given(text=HOSTILE)
def test_inline_text_makes_no_markup_mention_or_link(write, text):
    _, inline, _ = GITHUB.parse(f"Before {write(text)} after")
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    outside = "".join(token.content for token in inline.children if token.type == "text")
    assert outside.endswith(" after")
    assert not re.search(r"[@#]\w|GH-\d", outside)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(text=HOSTILE)
def test_a_block_cannot_be_closed_from_inside(text):
    fence, *rest = GITHUB.parse(f"{markdown.block(text)}\n\nafter")
    assert (fence.type, [token.content for token in rest]) == ("fence", ["", "after", ""])


@pytest.mark.parametrize(
    ("url", "written"),
    [
        ("https://ci.test/a b)(c", "[run](https://ci.test/a%20b%29%28c)"),
        ("javascript:alert(1)", "run"),
        ("", "run"),
    ],
)
def test_only_a_web_address_becomes_a_link(url, written):
    assert markdown.link(Markup("run"), url) == written


def test_every_reason_has_its_words():
    source = "".join(
        p.read_text() for top in ("checks", "handlers") for p in ROOT.glob(f"{top}/**/*.py")
    )
    codes = set(re.findall(r'because\(\s*"([a-z-]+)"', source))
    files = (ROOT / "handlers/views/templates/reasons").iterdir()
    template = "".join(file.read_text() for file in files)
    blocks = {name.replace("_", "-") for name in re.findall(r"{% block (\w+)", template)}
    assert len(codes) > 40
    assert codes - blocks == set()
