from checks.policy.model import POLICY_PATH, Policy

__all__ = ["POLICY_PATH", "Policy"]
