"""Puts the relay between a command and Go."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import RECORDS_FOLDER
from flakewarden.bot.runner.frameworks.go.injected.arguments import program_length

_START = (
    f"import sys; sys.path.append({str(Path(__file__).resolve().parent)!r});"
    " from injected.relay import main; sys.exit(main())"
)
RELAY = (sys.executable, "-ISc", _START)
# For a shell: the folder is that of the run, or empty below a framework that is being recorded.
RELAY_IN_SHELL = f'{shlex.join(RELAY)} "${RECORDS_FOLDER}"'

_BEFORE_A_PROGRAM = re.compile(r"(?:.*/)?(?:env|timeout|xvfb-run)|\w+=.*")
# It leaves PATH as it was: Go keeps a test's result only while what the test read stays the same.
_STAND_IN = """\
#!/bin/sh
here={folder}
path=:$PATH:
case $path in *":$here:"*) path=${{path%%":$here:"*}}:${{path#*":$here:"}} ;; esac
path=${{path#:}}
PATH=${{path%:}}
case " {program} $* " in *" test "* | *gotestsum*) exec {relay} {program} "$@" ;; esac
exec {program} "$@"
"""


def start_of(words: Sequence[str]) -> int | None:
    """Where `go test` or gotestsum starts in a command, which may first set its environment."""
    has_launcher = words and _BEFORE_A_PROGRAM.fullmatch(words[0])
    starts = range(len(words) if has_launcher else 1)
    return next((at for at in starts if program_length(words[at:])), None)


def write_stand_ins(folder: Path, programs: Sequence[str]) -> None:
    """Fills a folder that, first on PATH, sends a script's tests through the relay."""
    folder.mkdir(parents=True, exist_ok=True)
    for program in programs:
        script = _STAND_IN.format(
            folder=shlex.quote(str(folder)), program=program, relay=RELAY_IN_SHELL
        )
        (folder / program).write_text(script)
        (folder / program).chmod(0o755)
