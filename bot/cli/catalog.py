"""Every command, with the extra that it needs.

`--help` is made from this list, since a command's module may not load without its extra.
"""

from typing import NamedTuple


class Listed(NamedTuple):
    extra: str | None  # of pyproject.toml; None for the base install
    summary: str
    needs_posix: bool = False  # for process groups and locks


COMMANDS = {
    "init": Listed(None, "Write the policy, the runner workflow and the git hooks."),
    "run": Listed(None, "Run tests, upload the results, and apply leases."),
    "upload": Listed(None, "Upload JUnit reports, and apply leases."),
    "inspect": Listed(None, "Show how test reports are read."),
    "status": Listed(None, "Ask the App for its verdict."),
    "leases": Listed(None, "Judge the lease file, of who owns which flaky test."),
    "seal": Listed(None, "Write or check the digest of the property corpus."),
    "hook": Listed(None, "Catch mistakes in a commit, as a git hook."),
    "doctor": Listed(None, "Say what to mend in a checkout, and on the server in the App."),
    "hunt": Listed("runner", "Find a suite's flaky tests, with their causes.", needs_posix=True),
    "screen": Listed(
        "runner", "Do the same for the tests that a patch adds or edits.", needs_posix=True
    ),
    "reproduce": Listed(
        "runner", "Prove a fix: run its test with and without it.", needs_posix=True
    ),
    "measure": Listed(
        "runner", "Count how often a test fails, or check a whole suite.", needs_posix=True
    ),
    "diagnose": Listed(
        "runner", "Search for the condition that makes a test fail.", needs_posix=True
    ),
    "fix": Listed("runner", "Write a patch for a flaky test, and prove it.", needs_posix=True),
    "replay": Listed("runner", "Run a property with one seed in two worktrees.", needs_posix=True),
    "review": Listed("runner", "Find retries, skips, sleeps and loosened assertions."),
    "semantic": Listed("runner", "Tell whether code really changed between two commits."),
    "odds": Listed("runner", "Weigh counts, or say how many runs a failure rate needs."),
    "attempts": Listed("runner", "Verify the proofs that `reproduce` keeps."),
    "work": Listed(
        "runner", "Do a job for the App. The runner workflow calls this.", needs_posix=True
    ),
    "rehearse": Listed(
        "server", "Try the App on this checkout, with a stand-in for GitHub.", needs_posix=True
    ),
    "serve": Listed("server", "Run the App."),
    "token": Listed("server", "Manage tokens for CI systems without Actions OIDC."),
    "jobs": Listed("server", "List, retry or drop what failed in the App's queue."),
    "notices": Listed("server", "Send a trial notice to each receiver."),
    "export": Listed("server", "Print the App's database as JSON Lines."),
    "strike": Listed("server", "Strike a leaked value from what the App stored and posted."),
    "backup": Listed("server", "Copy the App's data to one file."),
    "restore": Listed("server", "Fill an empty store from a backup."),
    "mcp": Listed("all", "Serve a coding agent, on standard input and output.", needs_posix=True),
    "demo": Listed("all", "Tell the whole story on this machine.", needs_posix=True),
}
