"""Failures of a test that judged a generated report, which has been generated again since."""

import json
from datetime import UTC, datetime


def generated_at(report: bytes | None, now: datetime) -> datetime | None:
    """The instant written inside the report; None if it is unreadable or in the future."""
    try:
        instant = datetime.fromisoformat(json.loads(report or b"")["generatedAt"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    instant = instant if instant.tzinfo else instant.replace(tzinfo=UTC)
    return instant if instant <= now else None
