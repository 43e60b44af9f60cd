"""Playwright's names have a separator of their own, and may start with a project."""

import pytest

from flakewarden.checks.runs.upload import Failure

OLD, NEW = "e2e/cart.spec.ts", "e2e/basket.spec.ts"
SPEC = "test('adds', () => {});\ntest('adds twice', () => {});\n"
TITLES = ("adds", "adds twice")
PROJECTS = ("[chromium] › ", "[firefox] › ")


def named(file, projects, titles=TITLES):
    return [f"{project}{file} › {title}" for project in projects for title in titles]


def flaky(begin, projects, failing):
    story = begin({OLD: SPEC})
    story.tests = named(OLD, projects)
    story.flake("main", *(Failure(test=test, file=OLD, message="Error: no") for test in failing))
    return story


def suspects(story):
    return sorted(suspect["test"] for suspect in story.status()["suspects"])


@pytest.mark.parametrize("projects", [[""], PROJECTS])
@pytest.mark.parametrize(
    ("old", "new", "file"), [(OLD, NEW, NEW), ("e2e/", "web/", "web/cart.spec.ts")]
)
def test_flaky_tests_move_with_their_file_or_folder(begin, projects, old, new, file):
    story = flaky(begin, projects, named(OLD, projects))
    story.tests = named(file, projects)
    pull = story.open_pr({OLD: None, file: SPEC})
    story.ci(pull)
    assert story.check(pull).conclusion == "failure"
    assert f"Flake-move: {named(OLD, projects)[0]} => {story.tests[0]}`" in story.summary(pull)

    assert "is borne out" in story.comment(pull, f"/flake move {old} => {new}")

    assert story.verdict(pull) == ("neutral", f"{len(story.tests)} red")
    story.merge(pull)
    story.ci()
    assert suspects(story) == story.tests


def test_a_title_moves_in_every_project(begin):
    story = flaky(begin, PROJECTS, named(OLD, PROJECTS[:1], ["adds"]))
    story.tests = named(OLD, PROJECTS, ["puts in", "adds twice"])
    pull = story.open_pr({OLD: SPEC.replace("'adds'", "'puts in'")})
    story.ci(pull)

    assert "is borne out" in story.comment(pull, "/flake move adds => puts in")

    story.merge(pull)
    story.ci()
    assert suspects(story) == story.tests[:1]


def test_a_name_needs_no_quotes_in_a_command(begin):
    story = flaky(begin, PROJECTS, named(OLD, PROJECTS))
    pull = story.ask(story.issue(), f"/flake lease {story.tests[0]} the cart is slow, PAY-7")
    assert [(row["test_id"], row["reason"]) for row in story.leases(pull)] == [
        (story.tests[0], "the cart is slow, PAY-7")
    ]
