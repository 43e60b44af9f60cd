"""Holds a page to what any reader needs: at two widths, light and dark.

With TEST_SCREENSHOTS=FOLDER it leaves a picture of each there.
"""

import os
from pathlib import Path

from tests.stories.visiting import DESKTOP, PHONE

# Whatever has text or a mark that lies beyond the window's edge, or that has to be scrolled to.
_OUT_OF_SIGHT = """[...document.querySelectorAll("html, main *")].filter((node) =>
  node.getBoundingClientRect().right > innerWidth + 1 || (node.scrollWidth > node.clientWidth + 1
    && node.clientWidth && !node.matches("input, select, svg *")))
  .map((node) => node.outerHTML.slice(0, 200))"""
# The least contrast of any text against the colour behind it, as WCAG 2 defines it.
_CONTRAST = """(() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4))
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour.startsWith("rgba") ? behind(node.parentElement) : colour;
  };
  return Math.min(...[...document.querySelectorAll("body *")].filter((node) => node.innerText)
    .map((node) => [getComputedStyle(node).color, behind(node)].map(light))
    .map(([a, b]) => Math.max(a / b, b / a)));
})()"""


def look_at(page, name):
    """Leaves the page at a phone's width."""
    for width, size in {"desktop": DESKTOP, "phone": PHONE}.items():
        page.set_viewport_size(size)
        assert page.evaluate(_OUT_OF_SIGHT) == [], (name, width)
        backgrounds = set()
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate(_CONTRAST) >= 4.5, (name, width, scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            if folder := os.environ.get("TEST_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"), full_page=True)
        assert len(backgrounds) == 2
