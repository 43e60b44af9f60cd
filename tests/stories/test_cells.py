"""A matrix with no --variant: its jobs share one, and each has its own instance."""

from tests.stories.driver import TEST

GREEN, RED = ("success", "No flaky failures"), ("failure", "1 red")


def matrix(story, target, *cells):
    """One attempt. Each cell is the list of the tests that fail in one job."""
    run = story.start_ci(target)
    for number, failing in enumerate(cells):
        story.upload(run, *failing, instance=f"{run.id}.{run.attempt}.{number}")
        story.settle()
    run.finish("failure" if any(cells) else "success")
    story.settle()
    return run


def test_a_bug_in_one_cell_is_no_flake_however_often_it_is_run(story):
    run = matrix(story, "main", [TEST], [])
    assert story.verdict() == GREEN
    assert "Give each cell of the matrix its own `--variant`" in story.summary()
    matrix(story, matrix(story, run, [], [TEST]), [TEST])
    for cells in ([[], [TEST]], [[TEST], []], [[], [TEST]]):
        story.push("main", {"README.md": story.repo.sha("main")})
        matrix(story, "main", *cells)
        assert story.verdict() == GREEN
        assert "nconfirmed" not in story.summary()
    story.push("main", {"tests/test_cart.py": "def test_total():\n    pass\n"})
    matrix(story, "main", [], [])
    assert story.verdict() == GREEN
    assert "--variant" not in story.summary()


def test_a_cell_that_passes_when_all_are_run_again_is_a_flake(story):
    matrix(story, matrix(story, "main", [TEST], [], [TEST]), [], [], [TEST])
    assert story.verdict() == RED


def test_a_cell_that_passes_when_it_alone_is_run_again_is_a_flake(story):
    matrix(story, matrix(story, "main", [TEST], [], []), [])
    assert story.verdict() == RED
    assert "attempt 2" in story.summary()


def test_the_first_jobs_of_two_runs_on_one_tree_are_not_taken_for_one_cell(story):
    matrix(story, "main", [], [])
    story.push("main", {"README.md": "Other words.\n"})
    story.upload(story.start_ci(), TEST, instance="one")
    story.upload(story.start_ci(), instance="other")
    story.settle()
    assert story.status()["suspects"] == []


def test_one_job_that_tries_twice_is_one_cell(story):
    run = story.start_ci()
    story.upload(run, TEST, instance="one")
    story.upload(run, instance="one")
    run.finish()
    story.settle()
    assert story.verdict() == RED
