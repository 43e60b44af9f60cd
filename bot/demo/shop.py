"""The project that the demo's team works on. Its one flaw is real: it trusts the order of a set."""

from flakewarden.bot.shipped import shipped

TEST = "tests/test_receipt.py::test_lists_each_item_once"
SOURCE = "receipt.py"

_RECEIPT = """\
def lines(items):
    return list(set(items))
"""
FILES = {
    SOURCE: _RECEIPT,
    "tests/test_receipt.py": """\
from receipt import lines


def test_lists_each_item_once():
    assert lines(["tea", "jam", "tea"]) == ["tea", "jam"]


def test_is_empty_for_no_items():
    assert lines([]) == []
""",
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".github/CODEOWNERS": "tests/ @author\n",
    # Ten runs a side keep the demo short. The bar itself is the same.
    ".github/flakewarden.toml": "leased_runs = 0\n\n[reproduce]\nmin_runs = 10\n",
    ".github/workflows/flakewarden.yml": shipped("flakewarden.yml"),
}

COMMENT_ONLY = {SOURCE: f"# Keeps the order of the items.\n{_RECEIPT}"}
NO_OP = {SOURCE: _RECEIPT.replace("list(set(items))", "[item for item in set(items)]")}
FIX = {SOURCE: _RECEIPT.replace("set(items)", "dict.fromkeys(items)")}
CLAIM = f"""\
Keep the order of a receipt's lines

Flake-cause: {TEST} => {SOURCE}
Flake-mechanism: randomness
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
