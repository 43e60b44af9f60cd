"""How long a lease may run."""

from calendar import THURSDAY
from datetime import date, timedelta

ADOPTION_TERMS = 4
_WARNING_DAYS = 3


def ends_soon(last_day: date, today: date) -> bool:
    return (last_day - today).days <= _WARNING_DAYS


def lease_end(today: date, days: int) -> date:
    """The day a lease ends: its term's last Monday to Thursday, so none lapses into a weekend."""
    last = today + timedelta(days)
    workday = last - timedelta(max(0, last.weekday() - THURSDAY))
    return workday if workday > today else last
