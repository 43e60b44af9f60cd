from checks.policy.model import POLICY_PATH, Policy
from checks.policy.reader import read_policy

__all__ = ["POLICY_PATH", "Policy", "read_policy"]
