"""What surrounds each story: repositories of its own, and GitHub's description of its requests."""

import itertools
from contextlib import contextmanager

from flakewarden.bot.demo.stage import START
from tests.github import openapi
from tests.stories.driver import Story

_owners = itertools.count(1)
_violations = []


@contextmanager
def validating(hub):
    """Holds each request to GitHub's description. The story that made a bad one fails."""
    openapi.watch(hub, report=_violations.append)
    yield
    _raise_violation()


@contextmanager
def telling(stage):
    """Gives the function that begins a story, and clears up after each that was begun."""
    stage.clock.now = START
    stage.hub.requests.clear()
    stories = []

    def begin(files=None, **options):
        stories.append(Story(stage, f"team{next(_owners)}/shop", files, **options))
        return stories[-1]

    yield begin
    for story in stories:
        if story.repo.installed:
            stage.hub.uninstall(story.repo)
    stage.hub.pending[:] = [one for one in stage.hub.pending if one.event.startswith("install")]
    stage.settle(strict=False)
    stage.service.engine.sweep(patient=False)
    stage.settle()
    _raise_violation()


def _raise_violation():
    found, _violations[:] = [*_violations], []
    if found:
        raise found[0]
