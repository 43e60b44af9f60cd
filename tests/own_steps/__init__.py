"""Workflows that install Flakewarden in steps of their own, as 0.1.0's `init` had them.

The runner's has the extra that the changelog tells its users to add.
"""

from pathlib import Path

TESTS = Path(__file__).with_name("tests.yml").read_text()
RUNNER = Path(__file__).with_name("flakewarden.yml").read_text()
