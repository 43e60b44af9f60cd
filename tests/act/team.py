"""A team that sets its repository up as `flakewarden init` tells it to."""

import itertools
import re
import subprocess
from dataclasses import dataclass
from functools import cache

from flakewarden.bot.demo.team import FLAKEWARDEN
from tests.act import shop
from tests.act.machine import ACTION, OLD
from tests.stories.driver import POLICY

_RUNNER = ".github/workflows/flakewarden.yml"
_CI = """\
name: CI
on: [push, pull_request, merge_group]
permissions: {contents: read, id-token: write}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
"""
_WITNESS = """\
import json, os, pathlib, sys

seen = {"python": sys.version_info[:2], "env": dict(os.environ)}
pathlib.Path(os.environ["NOTES"], os.environ.get("NOTE", "tests.json")).write_text(json.dumps(seen))
"""


@dataclass(frozen=True)
class Init:
    """What `init` wrote and printed."""

    policy: str
    runner: str
    steps: str

    @classmethod
    def run(cls, folder):
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        command = [*FLAKEWARDEN, "init", "--action", ACTION]
        said = subprocess.run(
            command, cwd=folder, check=True, capture_output=True, text=True
        ).stdout
        steps = re.search(r"^( +)- .*\n(?:\1.*\n|\n)*", said, re.MULTILINE)[0]
        return cls((folder / POLICY).read_text(), (folder / _RUNNER).read_bytes().decode(), steps)

    def files(self, steps=None):
        """The shop, whose test job ends with the printed steps unless others are given."""
        policy = self.policy.replace('mode = "observe"', 'mode = "enforce"')
        return {
            **shop.FILES,
            "conftest.py": _WITNESS,
            POLICY: f"{policy}\n[reproduce]\nmin_runs = 10\n",
            _RUNNER: self.runner,
            ".github/workflows/ci.yml": _CI + (steps or self.steps),
        }


@cache
def luck(*, good):
    """The variable under which the shop's flaky test passes, or fails, in the old Python."""
    probe = [OLD / "python3", "-S", "-c", "raise SystemExit(list({'tea', 'jam'})[0] != 'tea')"]
    seeds = ({"PYTHONHASHSEED": str(seed)} for seed in itertools.count(1))
    return next(env for env in seeds if (subprocess.run(probe, env=env).returncode == 0) == good)
