"""The demo, and the GitHub stand-in that it shares with the tests."""
