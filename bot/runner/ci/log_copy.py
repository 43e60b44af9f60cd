"""Prints a copy of an upload that waits in the outbox, since "Re-run all jobs" erases artifacts."""

import re
import sys
from collections.abc import Callable, Mapping

from flakewarden.checks.intake.log_copies import copy_of
from flakewarden.checks.intake.log_lines import lines_of
from flakewarden.checks.runs.upload import Upload


def print_copy(upload: Upload, environ: Mapping[str, str], say: Callable[[str], None]) -> None:
    """Prints only on GitHub Actions, whose logs the App can read."""
    run = environ.get("GITHUB_RUN_ID", "")
    if environ.get("GITHUB_ACTIONS") != "true" or not re.fullmatch(r"[0-9]{1,19}", run):
        return
    if (copy := copy_of(upload)) is None:
        return
    if copy.left_out:
        say(f"{copy.left_out:,} failing tests do not fit in this log: a re-run may lose them")
    sys.stderr.flush()
    for line in lines_of(copy, int(run)):
        # As bytes, whatever the console's encoding. One write a line, so that no other cuts in.
        sys.stderr.buffer.write(f"{line}\n".encode())
        sys.stderr.buffer.flush()
