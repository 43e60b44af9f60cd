"""The patches for leaked state that depend on how the product and the tests are laid out."""

import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.repairs.python.subjects import joined
from tests.checks.leak_samples import other, value
from tests.checks.test_repairs_state import TWICE, diff, marked, patches


class Case(NamedTuple):
    """`test_b` fails on its second run. `# @` marks the culprits' line."""

    clues: list[dict]
    test: str
    product: dict[str, str] | None = None


CASES = {
    "hidden": Case(
        [value("poll.poll _client", "rebound", before="None", module_file="poll/poll.py")],
        """
        import unittest

        from poll import poll


        class TestIt(unittest.TestCase):
            def test_b(self):
                client = object()
                self.assertIs(poll(client), client)  # @
        """,
        {
            "poll/__init__.py": "from .poll import poll\n",
            "poll/poll.py": """
            _client = None
            def poll(client):
                global _client
                _client = _client or client
                return _client
            """,
        },
    ),
    "mangled": Case(
        [value("dials Dials _Dials__all ['a']", "added", module_file="dials.py")],
        """
        from dials import Dials


        def test_b():
            assert Dials.read("a") == 0
            Dials.set("a", 12)  # @
            assert Dials.read("a") == 12
        """,
        {
            "dials.py": """
            class Dials:
                __all = {}
                read = staticmethod(lambda name: Dials.__all.get(name, 0))
                set = staticmethod(lambda name, level: Dials.__all.update({name: level}))
            """
        },
    ),
    "base_hook": Case(
        [other("statement")],
        """
        import unittest

        seen = []


        class Base(unittest.TestCase):
            def tearDown(self):
                seen.clear()


        class TestIt(Base):
            def tearDown(self):
                self.done = True

            def test_b(self):
                seen.append(1)  # @
                self.assertEqual(seen, [1])
        """,
    ),
    "record_of_a_class": Case(
        [value("own Spy seen ['a']", "added", module_file="test_record_of_a_class.py")],
        """
        class Spy:
            seen = {}

            def run(self, name):
                Spy.seen[name] = Spy.seen.get(name, 0) + 1


        def test_b():
            Spy().run("a")  # @
            assert Spy.seen == {"a": 1}
        """,
    ),
    "used_by_a_helper": Case(
        [value("own jobs queue", type="deque", module_file="test_used_by_a_helper.py")],
        """
        from queue import Queue

        jobs = Queue()


        def submit():
            jobs.put(1)


        def test_b():
            submit()  # @
            assert jobs.qsize() == 1
        """,
    ),
    "tracked_file": Case(
        [other("file", "data/notes.txt", "mutated")],
        """
        import notes


        def test_b():
            assert notes.add("b") == "ab"  # @
        """,
        {
            "data/notes.txt": "a",
            "notes.py": """
            from pathlib import Path
            def add(text):
                path = Path(__file__).parent / "data/notes.txt"
                path.write_text(path.read_text() + text)
                return path.read_text()
            """,
        },
    ),
    "two_in_one_hook": Case(
        [value(f"tally {name}", before="[]", module_file="tally.py") for name in ("ins", "outs")],
        """
        import unittest

        import tally


        class TestIt(unittest.TestCase):
            def test_b(self):
                self.assertEqual(tally.count(), 2)  # @

            def test_c(self):
                self.assertTrue(tally.count())

            def test_d(self):
                self.assertTrue(tally.count())
        """,
        {
            "tally.py": """
            ins, outs = [], []
            def count():
                ins.append(1), outs.append(1)
                return len(ins + outs)
            """
        },
    ),
}


def patched(name, case=None):
    """The files of a case, and the patches for them."""
    case, path = case or CASES[name], f"test_{name}.py"
    texts = {path: case.test} | (case.product or {})
    texts = {file: textwrap.dedent(text).lstrip("\n") for file, text in texts.items()}
    test = f"{path}::{'TestIt::' * ('TestIt' in case.test)}test_b"
    place = {"file": path, "line": marked(texts[path], "# @")[0], "test": test}
    diagnosis = Diagnosis(
        commit="c" * 40,
        test=test,
        mechanism="shared-state",
        conditions=Conditions(twice=True),
        culprits=tuple(
            Culprit(kind="global", name="state", clues=one | {"language": "python"}, **place)
            for one in case.clues
        ),
    )
    files = {file: text.replace("  # @", "").encode() for file, text in texts.items()}
    return files, patches(diagnosis, files)


@pytest.mark.parametrize("name", CASES)
def test_the_best_patch_reads_as_it_should(name, snapshot):
    files, found = patched(name)
    assert diff(files, found[0]) == snapshot


def test_a_mangled_name_is_the_last_resort():
    _, found = patched("mangled")
    has_it = [b"__all" in one.files["test_mangled.py"] for one in found]
    assert (has_it[0], has_it[-1], has_it) == (False, True, sorted(has_it))


@pytest.mark.parametrize("is_patched", [False, True])
def test_each_case_fails_until_it_is_patched(is_patched, tmp_path):
    for name in CASES:
        files, found = patched(name)
        for path, content in (files | (found[0].files if is_patched else {})).items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(content)
    (tmp_path / "conftest.py").write_text(TWICE.format(twice={f"test_{n}.py" for n in CASES}))
    command = [sys.executable, "-m", "pytest", "-q", "-k", "test_b and not test_c and not test_d"]
    ran = subprocess.run(
        [*command, "--disable-plugin-autoload"], cwd=tmp_path, capture_output=True, text=True
    )
    assert f"\n{len(CASES)} {'passed' if is_patched else 'failed'}," in ran.stdout


@pytest.mark.parametrize(
    ("summaries", "subject"),
    [
        (["Clear a after test_x"] * 2, "Clear a after test_x"),
        (["Clear a after test_x", "Clear b after test_x"], "Clear a and b after test_x"),
        (["Clear a after test_x", "Build b anew"], "Clear a after test_x, and build b anew"),
        ([f"Clear {c * 40} after test_x" for c in "ab"], "Clear shared state after test_x"),
        ([f"Clear {'a' * 60}", "Build b anew"], "Make test_b independent of earlier tests"),
    ],
)
def test_several_changes_get_one_subject(summaries, subject):
    assert joined(summaries, "test_b") == subject


def test_a_test_that_closes_a_stream_gets_its_own():
    source = "import sys\n\n\ndef test_b():\n    sys.stdout.close()  # @\n"
    files, found = patched("stream", Case([other("statement")], source))
    assert '+    monkeypatch.setattr(sys, "stdout", io.StringIO())' in diff(files, found[0])


def test_a_victim_may_set_the_value_that_it_starts_from():
    files, found = patched("mangled")
    wanted = '+    Dials.set("a", 0)\n     assert Dials.read("a") == 0'
    assert any(wanted in diff(files, one) for one in found)
