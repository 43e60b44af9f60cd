import pytest

from tests.stories.telling import telling


@pytest.fixture
def begin(stage):
    """Makes a repository with the App installed. Each story has its own, under its own owner."""
    with telling(stage) as begin:
        yield begin


@pytest.fixture
def story(begin):
    return begin()


@pytest.fixture
def browser():
    """For one test only, since Playwright keeps an event loop on this thread."""
    from tests.stories.visiting import open_browser

    with open_browser() as page:
        yield page
