"""How long a lease may run."""

from calendar import THURSDAY
from datetime import date, timedelta

ADOPTION_TERMS = 4


def lease_end(today: date, days: int) -> date:
    """The day a lease ends: its term's last Monday to Thursday, so none lapses into a weekend."""
    last = today + timedelta(days)
    workday = last - timedelta(max(0, last.weekday() - THURSDAY))
    return workday if workday > today else last
