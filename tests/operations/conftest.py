from datetime import UTC, datetime

import pytest

from bot.demo.stage import stand_in


@pytest.fixture
def hub(tmp_path):
    """A stand-in on the real clock, for an App in another process."""
    with stand_in(tmp_path / "github", lambda: datetime.now(UTC)) as opened:
        yield opened
