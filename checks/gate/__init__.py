"""The files that a team controls the check with: policy, leases and decisions."""
