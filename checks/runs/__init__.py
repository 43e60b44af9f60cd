"""Test runs: what a CI job uploads, and what the ledger holds of it."""
