"""`fix` where tests lean on one another."""

import json

from tests.door import POLICY, Door

FILES = {
    "shop.py": """
        _names = []


        def register(name):
            _names.append(name)


        def unregister(name):
            _names.remove(name)


        def count(name):
            return _names.count(name)
    """,
    "test_shop.py": """
        import shop


        def test_register():
            shop.register("tea")
            assert shop.count("tea") == 1


        def test_known():
            assert shop.count("tea") > 0
    """,
}


def test_a_set_up_that_would_pollute_its_setter_is_undone_in_the_same_patch(tmp_path):
    door = Door(tmp_path)
    door.commit(POLICY | FILES)
    done = door.flakewarden("fix", "--test", "test_shop.py::test_known", "--json")
    answer = json.loads(done.stdout)
    assert "test_register fails if it runs after the test" in answer["refusals"][0]["message"]
    assert answer["verdict"] == "fixed", answer
    assert 'shop.unregister("tea")' in answer["patch"]


TAKING_TURNS = """
    import pytest

    @pytest.fixture(scope="module")
    def cart():
        return []

    def test_add(cart):
        cart.append("tea")
        assert len(cart) == 1

    def test_first(cart):
        assert cart[0].upper() == "TEA"

    def test_count(cart):
        assert cart.count("tea") > 0
"""


def test_the_tests_that_leaned_on_a_leak_get_their_set_up_with_its_mend(tmp_path):
    door = Door(tmp_path)
    door.commit(POLICY | {"test_cart.py": TAKING_TURNS})
    done = door.flakewarden("fix", "--test", "test_cart.py::test_add", "--json")
    answer = json.loads(done.stdout)
    assert answer["refusals"][0]["objection"] == "breaks-others"
    assert (answer["verdict"], answer["suites"][0]["passed"]) == ("fixed", 3), answer
    assert '-@pytest.fixture(scope="module")' in answer["patch"]
    assert answer["patch"].count('+    cart.append("tea")') == 2
