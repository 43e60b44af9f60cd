"""What the contract needs of a framework: a small project, in a module of samples/."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

import pytest

# Every sample has these tests, in this order. Each but the skipped one first adds its title and a
# space to the file $OUTSIDE/ran. What a test then does:
#   second   fails if $MARK is set
#   third    ends its process at once if $MODE is crash, and never ends if $MODE is hang
#   flaky    fails if its title is in that file only once
#   fails    fails
# If $MODE is hook, a teardown that the tests share fails.
TITLES = ("first", "second", "third", "flaky", "fails", "skipped", "last")


@dataclass(frozen=True, kw_only=True)
class Flake:
    """A project whose one test fails in Asia/Tokyo and passes in UTC, and its fix."""

    files: dict
    test: str
    fix: dict  # one file, which is the cause


@dataclass(frozen=True, kw_only=True)
class Sample:
    files: dict
    identity: str  # with {} for a title
    file: str  # that holds the tests
    # Called with pytest's `request` and a folder that is above every checkout. It skips if a tool
    # is missing, and gives the variables that the commands need.
    prepare: Callable
    command: str  # runs every test, one at a time
    retrying: str | None  # the same, and tries a failing test again
    stopping: dict = field(default_factory=dict)  # files that make it stop at the first failure
    stopping_command: str | None = None  # in place of `command`, where no file can say that
    hanging: str  # a command that ends a test which hangs, within a few seconds
    hook: str | None  # the name of what fails if $MODE is hook; None where tests share nothing
    broken: dict  # files to add, which cannot be loaded or compiled
    unloaded: str  # the name of what then fails
    sets_aside: bool  # whether our hook is inside it, so that a lease holds behind a script
    flake: Flake | None = None

    def __getitem__(self, title):
        return self.identity.format(title)


def sample_of(framework):
    return import_module(f"tests.frameworks.samples.{framework.name}").SAMPLE


def needs(program, install):
    if not shutil.which(program):
        pytest.skip(f"needs {program}: {install}")
