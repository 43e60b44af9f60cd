"""The validation of every story's requests has to be able to fail."""

import pytest

from tests.github.openapi import Violation
from tests.github.standin_client import client
from tests.stories.telling import telling


def open_issue(stage, **fields):
    with telling(stage) as begin:
        assert client(stage.hub, begin().repo)("POST", "/issues", fields).status == 201


@pytest.mark.usefixtures("validation")
def test_a_misspelt_field_that_github_would_ignore_fails_its_own_story_and_no_other(stage):
    with pytest.raises(Violation, match=r"POST /repos/.*/issues: there is no field `asignees`"):
        open_issue(stage, title="Flaky", asignees=["author"])
    open_issue(stage, title="Flaky", assignees=["author"])
