"""The App runs on SQLite, or with TEST_STORE=postgresql on that: a process has one engine."""

import gc
import os
from contextlib import ExitStack

import pytest

from flakewarden.bot.demo.stage import open_stage
from tests.postgres import running_postgres
from tests.stories.telling import telling, validating


@pytest.fixture(scope="session")
def stage(tmp_path_factory):
    with ExitStack() as stack:
        settings, store = {}, os.environ.get("TEST_STORE", "sqlite")
        assert store in ("sqlite", "postgresql")
        if store == "postgresql":
            settings["database_url"] = stack.enter_context(running_postgres()).database()
        opened = stack.enter_context(open_stage(tmp_path_factory.mktemp("stage"), **settings))
        stack.enter_context(validating(opened.hub))
        gc.freeze()  # or the collector walks GitHub's description over and over
        yield opened


@pytest.fixture
def begin(stage):
    """Makes a repository with the App installed. Each story has its own, under its own owner."""
    with telling(stage) as begin:
        yield begin


@pytest.fixture
def story(begin):
    return begin()
