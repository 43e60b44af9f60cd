"""Whole diagnoses of leaked state in pytest, one for each kind of lead."""

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.diagnose import diagnose
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.gate.policy import Policy
from tests.door import TEST
from tests.reproduction import conftest

door = conftest.door

SHOP = "rate, sold = 1, []\ndef set_rate(new):\n    global rate\n    rate = new\n"
SETTER = "import shop\ndef test_set():\n    shop.sold.append(1)\n    shop.set_rate(2)\n"


@pytest.mark.parametrize(
    ("other", "body", "culprits"),
    [
        pytest.param(SETTER, "assert shop.rate == 1", [("shop.rate", "test_0.py", 4)], id="victim"),
        pytest.param(SETTER, "assert shop.rate == 2", [("shop.rate", "test_0.py", 4)], id="leans"),
        pytest.param(
            SETTER,
            "assert shop.rate == 1 and not shop.sold",
            [("shop.rate", "test_0.py", 4), ("shop.sold", "test_0.py", 3)],
            id="two together",
        ),
        pytest.param(
            "import shop\nshop.set_rate(2)\ndef test_nothing():\n    pass\n",
            "assert shop.rate == 1",
            [("shop.rate", "test_0.py", 2)],
            id="at import",
        ),
        pytest.param(
            "",
            "shop.sold.append(1); assert shop.sold == [1]",
            [("shop.sold", "test_a.py", 3)],
            id="twice",
        ),
    ],
)
def test_the_state_and_its_line_are_named(door, other, body, culprits):
    test = f"import shop\ndef test_a():\n    {body}\n"
    commit = door.commit({"shop.py": SHOP, "test_0.py": other, "test_a.py": test})
    answer = diagnose(JobRequest(test=TEST, commit=commit, policy=Policy()), Checkout(door.root))
    assert sorted((one.name, one.file, one.line) for one in answer.culprits) == culprits
