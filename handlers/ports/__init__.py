"""What the handlers need of GitHub, the ledger and the queue."""
