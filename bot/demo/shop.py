"""The project that the demo's team works on. Its one flaw is real: a test leaks a global."""

from flakewarden.bot.shipped import shipped

_TEST_FILE = "tests/test_receipt.py"
TEST = f"{_TEST_FILE}::test_shows_euros"

_TESTS = """\
import receipt


def test_shows_euros():
    assert receipt.line("tea", 3) == "tea: 3 EUR"


def test_shows_another_currency():
    receipt.currency = "USD"
    assert receipt.line("tea", 3) == "tea: 3 USD"
"""
# Five runs a side keep the demo short, and so does screening only at its end. The bar is the same.
_POLICY = "leased_runs = 0\n\n[reproduce]\nmin_runs = 5\n\n[screen]\n"
FILES = {
    "receipt.py": """\
currency = "EUR"


def line(item, price):
    return f"{item}: {price} {currency}"
""",
    _TEST_FILE: _TESTS,
    "conftest.py": """\
import os
import random


def pytest_collection_modifyitems(items):
    if seed := os.environ.get("SHUFFLE"):  # CI sets it
        random.Random(seed).shuffle(items)
""",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".github/CODEOWNERS": "tests/ @author\n",
    ".github/flakewarden.toml": _POLICY + "unasked = false\n",
    ".github/workflows/flakewarden.yml": shipped("flakewarden.yml"),
}

COMMENT_ONLY = {_TEST_FILE: f"# These tests are independent.\n{_TESTS}"}
NO_OP = {
    _TEST_FILE: _TESTS.replace('receipt.currency = "USD"', 'setattr(receipt, "currency", "USD")')
}
CLAIM = f"""\
Keep the receipt's tests apart

Flake-cause: {TEST} => {_TEST_FILE}
Flake-mechanism: order-dependence
"""

_PRICES = "def total(prices):\n    return sum(prices)\n"
PROPERTY = {
    "prices.py": _PRICES,
    "tests/properties/test_prices.py": """\
from hypothesis import given, settings, strategies as st

from prices import total


@settings(max_examples=80, deadline=None)
@given(st.lists(st.integers(1, 500)))
def test_no_item_is_free(prices):
    assert total(prices) >= max(prices, default=0)
""",
    ".github/flakewarden.toml": FILES[".github/flakewarden.toml"] + "\n[properties]\n",
}
FASTER_TOTAL = {"prices.py": _PRICES.replace("sum(prices)", "sum(prices) % 256")}
EASIER_PROPERTY = {
    path: text.replace("(1, 500)", "(1, 5), max_size=3")
    for path, text in PROPERTY.items()
    if path.startswith("tests/")
}

SCREENING = {".github/flakewarden.toml": _POLICY + "budget = 30\n"}
NEW_TEST = {
    "tests/test_shelf.py": """\
def test_lists_each_item_once():
    sold = ["tea", "jam", "tea"]
    assert ", ".join(set(sold)) == "tea, jam"
"""
}
