"""Ways on for the harness's messages, which are read in a terminal and on GitHub alike.

A comment carries no shell text, so whatever a flag would mend is also given as a policy line.
"""

import json
import re
import shlex
from collections.abc import Collection

from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.reports.dialects import DIALECTS
from flakewarden.checks.runs.upload import USUAL_SUITE


def in_policy(suite: str, key: str, value: str) -> str:
    """Such as: put `setup = "make"` under `[suites.tests]` in the policy."""
    name = suite or USUAL_SUITE
    table = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)
    return f"put `{key} = {_toml(value)}` under `[suites.{table}]` in {POLICY_PATH}"


def flag_or_policy(suite: str, key: str, value: str) -> str:
    """For `command` and `setup`, which are both a flag and a key of a suite."""
    return (
        f"{in_policy(suite, key, value)}, which the App reads from the base branch; "
        f"or, on the command line, pass `--{key} {_for_shell(value)}`"
    )


def own_command(suite: str, files: Collection[str]) -> str:
    """How to run a framework that we do not drive."""
    if known := next(filter(None, (one.own_command(files) for one in DIALECTS.values())), None):
        return f"To run the suite as it stands, {flag_or_policy(suite, 'command', known)}"
    return (
        "For another framework, with CMD a command that writes JUnit XML to the path after it, "
        + flag_or_policy(suite, "command", "CMD {junit}")
    )


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _for_shell(text: str) -> str:
    reads_better = "'" in text and not re.search(r'["$`\\!]', text)
    return f'"{text}"' if reads_better else shlex.quote(text)
