"""A part of a test's name finds it under any condition."""

from tests.door import TEST, one_test


def test_the_door_finds_it_in_a_shuffled_suite(door):
    door.history(one_test("assert 0") | {"a.py": "a = 1"}, {"a.py": "a = 2"})
    done = door.call("test_a", "--order-seed", "1")
    assert f"whole name is {TEST}" in done.stderr
    assert "Refused (fix-failed)" in done.stdout


def test_measure_finds_it_too(door):
    door.commit(one_test("assert 0"))
    done = door.flakewarden("measure", "--test", "test_a", "--order-seed", "1", "--runs", "1")
    assert f"whole name is {TEST}" in done.stderr
    assert done.returncode == 0


def test_measure_suggests_the_name_that_was_mistyped(door):
    door.commit({"test_a.py": "def test_vector(): pass"})
    done = door.flakewarden("measure", "--test", "test_a.py::test_vectro", "--runs", "1")
    assert "test_a.py has no test 'test_vectro'" in done.stdout + done.stderr
    assert "test_vector" in done.stdout + done.stderr
