"""A suite's latest runs, for the chart on a test's page."""

from flakewarden.bot.ledger.repo_ledger import RepoLedger
from flakewarden.bot.ledger.tables import runs
from flakewarden.checks.runs.history import Results, Run


def latest_runs(ledger: RepoLedger, suite: str, most: int) -> list[tuple[Run, Results]]:
    latest = ledger.runs.where(runs.c.suite_key == suite, newest=most)
    results = ledger.runs.results_of(latest)
    return [(run, results[run.id]) for run in latest if run.id in results]  # else just compacted
