"""A test's further executions share the set-up of its class and its module."""

from tests.door import SCRIPT

TILLS = """
    import unittest, pytest

    def pay(coins):
        coins.append(5)
        assert coins == [5], f"{len(coins)} coins"

    def setup_module():
        global COINS
        COINS = []

    @pytest.fixture(scope="module", params=["left", "right"])
    def drawer():
        return []

    def test_module(): pay(COINS)
    def test_parameters(drawer): pay(drawer)

    class TestXunit:
        @classmethod
        def setup_class(cls): cls.coins = []
        def test_pay(self): pay(self.coins)

    class TestUnit(unittest.TestCase):
        @classmethod
        def setUpClass(cls): cls.coins = []
        def test_pay(self): pay(self.coins)

    class TestFixture:
        @pytest.fixture(scope="class")
        def coins(self): return []
        def test_pay(self, coins): pay(coins)

    class TestOwn:
        def setup_method(self): self.coins = getattr(self, "coins", [])
        def test_pay(self): pay(self.coins)
"""


def test_pytest_sets_up_a_class_or_a_module_once(door):
    own = "test_a.py::test_module"
    with door.harness({"test_a.py": TILLS}, own) as run:
        seen = run(test="test_a.py::(outside tests)", twice=True)
        thrice = run(twice=True, after=(own,))
    assert len(seen.reported) == 7
    passed = [test for test, outcome in seen.reported.items() if outcome == "passed"]
    assert passed == ["test_a.py::TestOwn::test_pay"]
    assert "3 coins" in thrice.evidence.failures[-1].message


def test_node_runs_before_all_once(door, script):
    files = script("beforeAll(() => { n = 0 }); it('it (works)', () => { expect(n++).toBe(0) });")
    files["a.test.js"] = files["a.test.js"].replace("import { ", "import { beforeAll, ")
    (failure,) = door.run(files, SCRIPT, twice=True).evidence.failures
    assert "1" in failure.message + failure.text.partition(" at ")[0]
