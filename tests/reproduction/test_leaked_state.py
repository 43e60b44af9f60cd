"""pytest's hook for leaked state, in real runs."""

from functools import partial

import pytest

from flakewarden.checks.diagnosis.tracing.state_answer import orders, read_answer
from flakewarden.checks.diagnosis.tracing.state_clues import Fixture, PythonClues, Step
from tests.leaks import LEAKS, leaky_project

LEAKY = "test_a.py::TestLeaks::test_it"


def test_each_kind_of_state_is_named_followed_to_its_line_and_undone(door):
    files, lock = leaky_project(), door.outside / "lock"
    with door.harness(files, LEAKY) as harnessed:

        def run(undo=(), follow=()):
            lock.write_text("free")
            return harnessed(twice=True, trace=orders(0, undo, follow))

        watched = run()
        assert " ".join(LEAKS) in watched.evidence.output
        listed = {
            (change.kind, change.name.removeprefix(str(door.outside.parent))): change.id
            for change in read_answer(watched.traced).changes.values()
        }
        ids = {name: listed[leak[2:]] for name, leak in LEAKS.items()}
        undone = run(undo=ids.values(), follow=ids.values())
    assert undone.outcome == "passed", undone.evidence.output
    followed = read_answer(undone.traced).changes

    lines = files["test_a.py"].splitlines()
    blamed = {}
    for name, wanted in ids.items():
        own = [frame for frame in followed[wanted].stack if frame.file == "test_a.py"]
        blamed[name] = own and lines[own[-1].line - 1].rpartition("# ")[2]
    assert blamed == {name: name for name in LEAKS}

    clues = {name: PythonClues(**followed[wanted].clues) for name, wanted in ids.items()}
    assert clues["set_up"] == PythonClues(
        language="python",
        what="value",
        module="test_a",
        module_file="test_a.py",
        path=[Step(by="attribute", name=name) for name in ("TestLeaks", "buffer")],
        type="list",
        holder_type="type",
        before="[]",
        after="[1]",
    )
    line = lines.index('@pytest.fixture(scope="module")') + 1
    assert clues["fixture"].fixture == Fixture(
        name="basket", scope="module", file="test_a.py", line=line
    )
    changes = [clues[name].change for name in ("rebound", "deleted", "keyed", "listed", "made")]
    assert changes == ["rebound", "removed", "added", "mutated", "added"]
    assert (clues["level"].subject, clues["level"].before, clues["level"].after) == ("a", "0", "10")


PAIRS = {
    "test_a.py": """
        import codecs, email.policy, shop

        def test_pooled():
            assert not shop.pool

        def test_far():
            assert "x-shop" not in email.policy.default.header_factory.registry

        def test_imported():
            assert shop.rate == 1

        def test_handler():
            assert b"\\xff".decode("ascii", "shop") == "?"
        """,
    "test_b.py": """
        import codecs, email.policy, shop, uuid
        shop.rate = 2

        def test_b():
            shop.borrow(uuid.uuid4().hex)
            email.policy.default.header_factory.map_to_type("x-shop", str)
            codecs.register_error("shop", lambda error: ("?", error.end))
            assert codecs.lookup_error("shop")
        """,
    "shop.py": "rate, pool = 1, {}\ndef borrow(key):\n    pool[key] = 1\n",
}


@pytest.mark.parametrize(
    ("test", "stage", "name", "stack", "outcomes"),
    [
        ("pooled", 0, "shop.pool", [("test_b.py", 6), ("shop.py", 3)], ("failed", "passed")),
        (
            "far",
            1,
            "email.policy.EmailPolicy.header_factory.registry",
            [("test_b.py", 7)],
            ("failed", "passed"),
        ),
        ("imported", 3, "shop.rate", [("test_b.py", 3)], ("failed", "passed")),
        ("handler", 2, "codecs.register_error(", [("test_b.py", 8)], ("passed", "failed")),
    ],
)
def test_each_stage_looks_further(door, test, stage, name, stack, outcomes):
    with door.harness(PAIRS, f"test_a.py::test_{test}") as harnessed:
        run = partial(harnessed, after=("test_b.py::test_b",))
        watched = run(trace=orders(stage, (), ()))
        changes = read_answer(watched.traced).changes.values()
        wanted = next(change.id for change in changes if change.name.startswith(name))
        undone = run(trace=orders(stage, [wanted], [wanted]))
    assert (watched.outcome, undone.outcome) == outcomes
    followed = read_answer(undone.traced).changes[wanted]
    assert [(frame.file, frame.line) for frame in followed.stack] == stack


def test_the_clues_tell_what_a_class_inherits(door):
    source = """
        class Base:
            label = "old"
            def reset_all(self): ...
            def resettle(self): ...

        class Till(Base):
            _sold = []

        def test_it():
            assert not Till._sold
            Till._sold.append(1)
            Till.label = Till.sign = "new"
        """
    with door.harness({"test_a.py": source}, "test_a.py::test_it") as harnessed:
        changes = read_answer(harnessed(twice=True, trace=orders(0, (), ())).traced).changes
    clues = {one.name: PythonClues(**one.clues) for one in changes.values() if "Till." in one.name}
    assert {name: (one.is_new, one.resets) for name, one in clues.items()} == {
        "test_a.Till._sold": (False, ("reset_all",)),
        "test_a.Till.label": (False, ()),
        "test_a.Till.sign": (True, ()),
    }
