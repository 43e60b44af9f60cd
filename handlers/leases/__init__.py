"""Leases on GitHub: their expiry issues, and the App's own pull requests."""
