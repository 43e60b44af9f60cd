"""Keeps the ledger's picture of a repository up to date."""
