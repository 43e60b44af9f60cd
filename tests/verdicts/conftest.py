import pytest

from tests.verdicts.shop import Shop


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def red(shop):
    """A shop in which TEST has flaked on main."""
    shop.flake()
    return shop
