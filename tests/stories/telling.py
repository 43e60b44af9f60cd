"""What surrounds each story: repositories of its own, and GitHub's description of its requests."""

import gc
import itertools
import os
from contextlib import ExitStack, contextmanager

from flakewarden.bot.demo.stage import START, open_stage
from tests.github import openapi
from tests.postgres import running_postgres
from tests.stories.driver import POLICY, RUNNER, Story

_owners = itertools.count(1)
_violations = []


@contextmanager
def staging(folder):
    """Runs the App on SQLite, or with TEST_STORE=postgresql on that."""
    with ExitStack() as stack:
        settings, store = {}, os.environ.get("TEST_STORE", "sqlite")
        assert store in ("sqlite", "postgresql")
        if store == "postgresql":
            settings["database_url"] = stack.enter_context(running_postgres()).database()
        stage = stack.enter_context(open_stage(folder, **settings))
        stack.enter_context(validating(stage.hub))
        gc.freeze()  # or the collector walks GitHub's description over and over
        yield stage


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

    def begin(files=None, *, unasked=False, screening=False, **options):
        """Unless asked for, no diagnosis or screening comes between the story's own jobs."""
        off = "diagnose.daily = 0\n" * (not unasked) + "screen.unasked = false\n" * (not screening)
        if files and RUNNER.items() <= files.items() and off:
            files = files | {POLICY: off + files.get(POLICY, "")}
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
    ledger = stage.service.ledger
    for id, setback in ledger.setbacks.all():  # or a later story's timer would take them up
        ledger.of(id).setbacks.remove(setback.about)
    _raise_violation()


def _raise_violation():
    found, _violations[:] = [*_violations], []
    if found:
        raise found[0]
