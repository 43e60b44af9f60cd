"""`fix` on a test whose borrowed set-up would spoil the test that it came from."""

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
