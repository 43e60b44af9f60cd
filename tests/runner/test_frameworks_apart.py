"""What is particular to a framework, or to the notation of names, stays in its own module."""

import ast
import re
from pathlib import Path

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.checks.reports.dialects import DIALECTS

ROOT = Path(__file__).parents[2]
NAMES = {*FRAMEWORKS, *DIALECTS} - {""}
REGISTRIES = ("bot/runner/frameworks/__init__.py", "checks/reports/dialects/__init__.py")
SEPARATOR = re.compile(r"^::$|(?<!\?)::\||\|::| > | › |^›$")


def sources():
    """Without the demo, which plays a team that uses pytest."""
    for folder in ("bot", "checks", "handlers"):
        for file in sorted((ROOT / folder).rglob("*.py")):
            if not (path := file.relative_to(ROOT).as_posix()).startswith("bot/demo/"):
                yield path, ast.parse(file.read_text())


def texts(tree):
    """Each string that the code uses, and so no docstring."""
    unused = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in unused:
            yield node.value


def frameworks_named(path, tree):
    """Those, other than the module's own, that it could branch on: by a name or an import."""
    used = {text.strip().lower() for text in texts(tree)}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and path not in REGISTRIES:
            for alias in node.names:
                module = f"{node.module}.{alias.name}"
                used.update(re.findall(r"\.(?:frameworks|dialects)\.(\w+)", module))
    return (used & NAMES) - {*re.split(r"[/._]", path), Path(path).stem.replace("_", "-")}


def test_no_module_names_a_framework_but_its_own():
    # The writers of Python patches spell out the imports that those need.
    ours = (one for one in sources() if not one[0].startswith("checks/repairs/python/"))
    found = {path: frameworks_named(path, tree) for path, tree in ours}
    # The review reads package.json, which has keys of those names.
    expected = {
        "checks/review/settings.py": {"mocha"},
        "checks/review/selection/sources.py": {"jest", "mocha"},
    }
    assert {path: names for path, names in found.items() if names} == expected


@pytest.mark.parametrize(
    "code",
    [
        "if report.framework == 'jest': pass",
        "hooks = {'jest': 1}[name]",
        "from flakewarden.bot.runner.frameworks.jest import Jest",
        "from flakewarden.checks.reports.dialects import jest",
    ],
)
def test_a_branch_would_be_found(code):
    assert frameworks_named("bot/runner/harness/launch.py", ast.parse(code)) == {"jest"}
    assert not frameworks_named("bot/runner/frameworks/jest/__init__.py", ast.parse(code))


def test_one_module_knows_the_separators_of_names():
    # A hook runs inside its framework, where it cannot import ours.
    ours = ((path, tree) for path, tree in sources() if "/injected/" not in path)
    knowing = {path for path, tree in ours if any(map(SEPARATOR.search, texts(tree)))}
    # The others know Make's `::`, the name of an error's type as in std::io::Error, and `a > b`.
    assert knowing == {
        "checks/identity/ids.py",
        "checks/semantic/lines.py",
        "checks/signatures/messages.py",
        "checks/signatures/python_sides.py",
    }
