from datetime import UTC, datetime

import pytest

from flakewarden.bot.demo.stage import stand_in
from tests.postgres import running_postgres


@pytest.fixture
def hub(tmp_path):
    """A stand-in on the real clock, for an App in another process."""
    with stand_in(tmp_path / "github", lambda: datetime.now(UTC)) as opened:
        yield opened


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    """The settings that choose an empty store, for each kind in turn."""
    if request.param == "sqlite":
        return {}
    return {"database_url": request.getfixturevalue("postgres").database("postgres")}
