"""A suite's latest runs, for the chart on a test's page."""

from bot.ledger.book import Book
from bot.ledger.tables import runs
from checks.history import Results, Run


def latest_runs(book: Book, suite: str, most: int) -> list[tuple[Run, Results]]:
    latest = book.runs.where(runs.c.suite_key == suite, newest=most)
    results = book.runs.results_of(latest)
    return [(run, results[run.id]) for run in latest if run.id in results]  # else just compacted
