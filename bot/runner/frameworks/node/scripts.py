"""What a package says about starting a framework: its scripts, and whether it is installed."""

import json
import re
import shutil
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Side
from flakewarden.checks.errors import BadInput

_STEP = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|[^'"&|;])+""")
_RUNS_SCRIPT = re.compile(r"(?:npm|pnpm|yarn)(?: run(?:-script)?)? ([\w:.-]+)")


def scripts_in(folder: Path) -> dict[str, str]:
    try:
        scripts = json.loads((folder / "package.json").read_bytes())["scripts"]
        return {name: text for name, text in scripts.items() if isinstance(text, str)}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def steps_of(script: str) -> list[str]:
    return [step.strip() for step in _STEP.findall(script)]


def spelt_out(command: str, folder: Path) -> str:
    """The text of the package's script that a command runs, or else the command."""
    named = _RUNS_SCRIPT.match(command)
    return scripts_in(folder).get(named[1], command) if named else command


def require_installed(side: Side, program: str, package: str) -> None:
    """Raises BadInput if a command that starts with the program would not find Node's."""
    if side.command.split()[0] != program:
        return
    above = side.folder, *side.folder.parents
    lent = any((at / "node_modules" / ".bin" / program).exists() for at in above)
    # Python's package installs a program of the same name.
    if not lent and "node_modules" not in Path(shutil.which(program) or "/").resolve().parts:
        raise BadInput(
            f"{package} is not installed: install the project's packages in the checkout (on a "
            'runner, in its workflow), or put `setup = "npm ci"` under the suite in '
            ".github/flakewarden.toml"
        )
