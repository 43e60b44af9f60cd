"""The project whose workflows act runs. Its one flaw is real: it trusts the order of a set."""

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
}

FIX = {SOURCE: _RECEIPT.replace("set(items)", "dict.fromkeys(items)")}
CLAIM = f"""\
Keep the order of a receipt's lines

Flake-cause: {TEST} => {SOURCE}
Flake-mechanism: randomness
"""
