"""The references stay in step with the code."""

import re
from pathlib import Path

import pytest

from flakewarden.bot.cli.catalog import COMMANDS
from flakewarden.checks.commands import USAGE

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def first_two_cells(heading):
    section = (ROOT / "docs/commands.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| `(.+?)` \| `?(.*?)`? ?\|", section, re.MULTILINE))


def test_every_slash_command_is_listed_as_it_is_typed():
    assert first_two_cells("On GitHub").keys() == {usage.form for usage in USAGE.values()}


def test_every_command_is_listed_with_its_extra():
    extras = {name: command.extra or "" for name, command in COMMANDS.items()}
    assert first_two_cells("On the command line") == extras


def test_the_map_has_every_folder_and_names_only_what_exists():
    text = (ROOT / "docs/architecture.md").read_text()
    named = set(re.findall(r"`((?:bot|checks|handlers|tests)/[a-z_/.]*)`", text))
    tops = ("bot", "bot/runner", "checks", "handlers")
    folders = [one.parent for top in tops for one in ROOT.glob(f"{top}/*/__init__.py")]
    assert {f"{folder.relative_to(ROOT)}/" for folder in folders} <= named
    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_name_headings_that_exist(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text())
    lost = [(to, name) for to, name in links if name not in anchors(page.parent / (to or page))]
    assert lost == []
