import pytest

from tests.door import Door
from tests.frameworks.sample import sample_of


@pytest.fixture
def sample(framework):
    return sample_of(framework)


@pytest.fixture
def door(sample, tmp_path, monkeypatch, request):
    """A checkout for the sample, with its tools at hand."""
    door = Door(tmp_path)
    monkeypatch.setenv("PATH", door.environment()["PATH"])
    door.settings |= sample.prepare(request, tmp_path)
    for name, value in door.environment().items():
        monkeypatch.setenv(name, value)
    return door
