"""Whether failing tests are all that went wrong with a command."""

from flakewarden.checks.reports.results import Summary

TESTS_FAILED = 1  # what pytest, jest, vitest, Playwright, Go, Gradle, Maven and RSpec exit with


def exit_problem(exit_code: int, results: Summary) -> str | None:
    """How the exit code says more than the reports do. None when they agree."""
    if exit_code == 0:
        return None
    if not results.failed:
        return f"the command exited {exit_code}, but no test in its reports failed"
    if exit_code != TESTS_FAILED:
        return f"the command exited {exit_code}, and failing tests alone give {TESTS_FAILED}"
    return None


def is_vacuous(results: Summary) -> bool:
    return not results.passed and not results.failures
