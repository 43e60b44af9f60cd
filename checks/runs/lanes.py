"""The names of lanes. The ledger stores them, so they never change."""

PULL_PREFIX = "pull "


def branch_lane(branch: str, *, fork: bool = False) -> str:
    return f"{'fork' if fork else 'branch'} {branch}"


def pull_lane(number: int) -> str:
    return f"{PULL_PREFIX}{number}"
