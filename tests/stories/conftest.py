"""The App runs on SQLite, or with TEST_STORE=postgresql on that: a process has one engine."""

import gc
import itertools
import os
from contextlib import ExitStack

import pytest

from flakewarden.bot.demo.stage import START, open_stage
from tests.github import openapi
from tests.postgres import running_postgres
from tests.stories.driver import Story

_owners = itertools.count(1)


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    with ExitStack() as stack:
        settings, store = {}, os.environ.get("TEST_STORE", "sqlite")
        assert store in ("sqlite", "postgresql")
        if store == "postgresql":
            settings["database_url"] = stack.enter_context(running_postgres()).database()
        opened = stack.enter_context(open_stage(tmp_path_factory.mktemp("stage"), **settings))
        # Every request that the App makes in any story is held against GitHub's description.
        openapi.watch(opened.hub)
        gc.freeze()  # or the collector walks that description over and over
        yield opened


@pytest.fixture
def begin(stage):
    """Makes a repository with the App installed. Each story has its own, under its own owner."""
    stage.clock.now = START
    stage.hub.requests.clear()
    stories = []

    def create(files=None, **options):
        stories.append(Story(stage, f"team{next(_owners)}/shop", files, **options))
        return stories[-1]

    yield create
    for story in stories:
        if story.repo.installed:
            stage.hub.uninstall(story.repo)
    stage.hub.pending[:] = [one for one in stage.hub.pending if one.event.startswith("install")]
    stage.settle(strict=False)
    stage.service.engine.sweep(patient=False)
    stage.settle()


@pytest.fixture
def story(begin):
    return begin()
