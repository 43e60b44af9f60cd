"""The policy file: its keys, and how it is read."""

from flakewarden.checks.gate.policy.model import POLICY_PATH, Policy
from flakewarden.checks.gate.policy.reader import read_policy

__all__ = ["POLICY_PATH", "Policy", "read_policy"]
