"""The patches for state that leaks between pytest's tests."""

import difflib
import re
import subprocess
import sys
import textwrap

import pytest

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.diagnosis.tracing.state_clues import PythonClues
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.next_steps import by_itself, joined
from flakewarden.checks.repairs.python.imports import Imports
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.reach import Reach
from flakewarden.checks.review.model import KnownTest
from flakewarden.checks.runs.upload import Failure
from tests.checks.leak_samples import SAMPLES, SHOP, Sample, other, value
from tests.patches import summary

TEST_FILE, OTHER_FILE = "test_it.py", "test_other.py"
TWICE = """
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item):
    if item.nodeid.partition("::")[0] in {twice}:
        runtestprotocol(item, nextitem=item.parent, log=False)
"""


def marked(text, mark):
    return [at for at, line in enumerate(text.splitlines(), 1) if line.endswith(mark)]


def diagnosed(sample):
    """The diagnosis, and the files without their marks."""
    text = textwrap.dedent(sample.source).lstrip("\n")
    cls = "".join(f"{name}::" for name in re.findall(r"class (Test\w+)", text))
    victim, first = (f"{TEST_FILE}::{cls}test_{letter}" for letter in "ba")
    victim = f"{OTHER_FILE}::test_b" if sample.elsewhere else victim
    others = (first,) * ("test_a" in text)
    culprits = []
    if sample.clues is not None:
        clues = dict(sample.clues)
        names = [step["name"] for step in clues.get("path", ())]
        stack = [Frame(file=TEST_FILE, line=at) for at in marked(text, "# @")]
        stack += [Frame(file=TEST_FILE, line=at) for at in marked(text, "# @@")]
        if not re.search(r" = |\.append|\.clear|S\.pop", text.splitlines()[stack[0].line - 1]):
            stack += [Frame(file="shop.py", line=n) for x in names for n in marked(SHOP, f"@2 {x}")]
        if clues:
            file = {"own": TEST_FILE, "shop": "shop.py"}.get(clues.get("module"))
            clues |= {"language": "python", "module_file": file}
        name = ".".join(filter(str.isidentifier, names)) or clues.get("subject", "state")
        place = {"file": TEST_FILE, "line": stack[0].line, "stack": tuple(stack)}
        culprits = [
            Culprit(kind="global", name=name, test=(*others, victim)[0], clues=clues, **place)
        ]
    diagnosis = Diagnosis(
        commit="c" * 40,
        test=victim,
        mechanism="order-dependence" if others else "shared-state",
        conditions=Conditions(twice=not others),
        culprits=tuple(culprits),
        **{"leans_on" if sample.leans else "polluters": others},
    )
    files = {TEST_FILE: text, "shop.py": SHOP}
    if sample.elsewhere:
        files[OTHER_FILE] = textwrap.dedent(sample.elsewhere).lstrip("\n")
    return diagnosis, {path: re.sub(r"  # @.*", "", one).encode() for path, one in files.items()}


def patches(diagnosis, files):
    return list(candidates(diagnosis, Sources(files, files.get)))


def diff(files, candidate):
    lines = [candidate.summary]
    for path, new in candidate.files.items():
        sides = (one.decode().splitlines() for one in (files.get(path, b""), new))
        lines += [*difflib.unified_diff(*sides, n=1, lineterm="")][3:]
    return "\n".join(line.rstrip() for line in lines)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_patches_read_as_they_should(name, snapshot):
    diagnosis, files = diagnosed(SAMPLES[name])
    found = patches(diagnosis, files)
    shown = [diff(files, one) for one in found[:2]] + ["\n".join(one.summary for one in found[2:])]
    assert "\n\n".join(shown).strip() == snapshot


@pytest.mark.parametrize("name", SAMPLES)
def test_the_review_lets_each_patch_through(name):
    diagnosis, files = diagnosed(SAMPLES[name])
    for one in patches(diagnosis, files)[:4]:
        assert summary(files, files | one.files, claimed=[KnownTest(diagnosis.test)]) == []


def failing(folder, patched):
    """Runs every sample in one process, each with a copy of the product. Gives those that fail."""
    twice, left_out = set(), []
    folder.mkdir()
    for name, sample in SAMPLES.items():
        diagnosis, files = diagnosed(sample)
        files |= patches(diagnosis, files)[sample.best].files if patched else {}
        own = f"test_{name}.py"
        places = {"shop.py": f"shop_{name}.py", TEST_FILE: own, OTHER_FILE: f"test_{name}_too.py"}
        for path, content in files.items():
            (folder / places[path]).write_text(
                re.sub(r"\bshop\b", f"shop_{name}", content.decode())
            )
        twice |= {own} if diagnosis.conditions.twice else set()
        left_out += [f"--deselect={one.replace(TEST_FILE, own)}" for one in diagnosis.leans_on]
    (folder / "conftest.py").write_text(TWICE.format(twice=twice))
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "--disable-plugin-autoload"]
    ran = subprocess.run([*command, *left_out], cwd=folder, capture_output=True, text=True)
    assert re.search(r"\d+ passed", ran.stdout), ran.stdout
    return set(re.findall(r"(?:FAILED|ERROR) test_(\w+?)(?:_too)?\.py", ran.stdout))


def test_each_sample_fails_and_its_best_patch_cures_it(tmp_path):
    assert failing(tmp_path / "before", patched=False) == set(SAMPLES)
    assert failing(tmp_path / "after", patched=True) == set()


@pytest.mark.parametrize("name", [name for name in SAMPLES if re.match("(?!file).*product", name)])
def test_a_fault_of_the_product_is_not_hidden_in_the_tests(name):
    found = patches(*diagnosed(SAMPLES[name]))
    assert {path for one in found for path in one.files} == {"shop.py"}


def test_no_patch_reaches_into_a_library():
    found = patches(*diagnosed(SAMPLES["private_part_of_a_library"]))
    assert found
    assert [one.summary for one in found if b"_queue" in b"".join(one.files.values())] == []


def test_a_victim_that_reads_the_command_line_gets_its_own():
    diagnosis, files = diagnosed(SAMPLES["module_object"])
    culprit = diagnosis.culprits[0].model_copy(update={"kind": "arguments", "name": "sys.argv"})
    (found,) = patches(diagnosis.model_copy(update={"culprits": (culprit,)}), files)
    assert '+    monkeypatch.setattr(sys, "argv", ["prog"])' in diff(files, found)


def test_a_word_is_not_taken_for_a_file_in_a_temporary_folder():
    clues = other("file", "$TMPDIR/<mkdtemp at shop.py:3>/out.csv")
    assert patches(*diagnosed(SAMPLES["named_file"]._replace(clues=clues))) == []


def test_a_conftest_imports_the_product_only_once_the_tests_have_made_it_importable():
    source = """
        import sys

        sys.path.insert(0, "src")
        import shop

        def test_a():
            shop.plug("tax")  # @

        def test_b():
            assert not shop.PLUGINS
        """
    found = patches(*diagnosed(Sample(value("shop PLUGINS ['tax']", "added"), source)))
    conftest = next(one.files["conftest.py"] for one in found if "conftest.py" in one.files)
    assert b"def restore_plugins():\n    import shop\n" in conftest
    assert b"\nimport shop" not in conftest


@pytest.mark.parametrize(
    ("body", "is_moved"),
    [
        ("assert not os.path.exists('export.csv')", False),
        ("path = 'export.csv'; shop.price(); assert not os.path.isfile(path)", False),
        ("assert not Path('export.csv').exists()", False),
        ("path = 'export.csv'; shop.export(path); assert os.path.exists(path)", True),
    ],
)
def test_a_victim_is_not_sent_to_look_where_the_product_never_writes(body, is_moved):
    source = "def test_a():\n    shop.export()  # @\n\ndef test_b():\n    "
    found = patches(
        *diagnosed(Sample(other("file", "export.csv"), source + body.replace("; ", "\n    ")))
    )
    assert any("test_b keep export.csv" in one.summary for one in found) == is_moved


def test_a_borrowed_call_keeps_no_name_that_only_a_check_read():
    source = """
        def test_a():
            with open("log", "w"):  # @
                sold = shop.sell()
                first = sold[0]
                assert first

        def test_b():
            assert open("log")
        """
    diagnosis, files = diagnosed(Sample(other("file", "log"), source, leans=True))
    assert "+        shop.sell()\n" in diff(files, patches(diagnosis, files)[0])


def test_an_item_of_an_array_does_not_go_through_monkeypatch():
    source = (
        "GRID = zeros(2)\n\ndef test_a():\n    GRID[0] = 1  # @\n\ndef test_b():\n    f(GRID)\n"
    )
    diagnosis, files = diagnosed(Sample(value("own GRID", type="numpy.ndarray"), source))
    shown = [diff(files, one) for one in patches(diagnosis, files)]
    assert shown
    assert "setitem" not in "".join(shown)


def test_a_file_is_removed_by_the_variable_that_holds_its_path():
    source = """
        def test_a():
            path = f"receipt-{5 * 11}.txt"
            with open(path, "x") as receipt:  # @
                receipt.write("paid")

        def test_b():
            test_a()
        """
    diagnosis, files = diagnosed(Sample(other("file", "receipt-55.txt"), source))
    (removal,) = (one for one in patches(diagnosis, files) if one.summary.startswith("Remove"))
    assert "+    os.remove(path)" in diff(files, removal)


@pytest.mark.parametrize("content", [b"def test_b(:\n", b"\xff", b"", b"def test_b(): pass\n"])
def test_a_file_that_is_not_as_it_was_diagnosed_gets_no_patch(content):
    diagnosis, files = diagnosed(SAMPLES["named_file"])
    assert patches(diagnosis, files | {TEST_FILE: content}) == []


@pytest.mark.parametrize(
    ("imports", "written"),
    [
        ("import shop", "shop.core.Till"),
        ("import shop\nfrom shop import Till", "Till"),
        ("from ..shop.core import Till as Desk", "Desk"),
        ("from shop import core", "core.Till"),
        ("from other import Till", "shop.core.Till"),
    ],
)
def test_state_is_written_as_the_file_already_knows_it(imports, written):
    module = Module.read(Sources((), lambda _: imports.encode()), TEST_FILE)
    clues = PythonClues(language="python", **value("shop.core Till"))
    assert Reach(module, Imports(module), clues).to(clues.path) == written


@pytest.mark.parametrize(
    ("imports", "written"),
    [
        ("import mock\nimport unittest", "mock.patch"),
        ("import unittest.mock", "unittest.mock.patch"),
        ("import unittest\nfrom mock import patch", "patch"),
    ],
)
def test_the_files_own_mock_is_used(imports, written):
    module = Module.read(Sources((), lambda _: f"{imports}\n".encode()), TEST_FILE)
    known = Imports(module)
    assert (known.out_of("unittest", "mock.patch"), known.edits) == (written, [])


def test_a_fixture_that_fails_gets_the_set_up_in_place_of_its_test():
    sample = SAMPLES["leans_on_what_a_fixture_could_do"]
    asking = "@pytest.fixture\ndef tax():\n    return shop.PLUGINS['tax']\n\n\ndef test_b(tax):"
    source = textwrap.dedent(sample.source).replace("def test_b():", asking)
    diagnosis, files = diagnosed(sample._replace(source=source))
    text = f"{TEST_FILE}:23: in tax\n    return shop.PLUGINS['tax']\nE   KeyError: 'tax'"
    failure = Failure(test=diagnosis.test, file=TEST_FILE, type="KeyError", text=text)
    asked, borrowed, *_ = patches(diagnosis.model_copy(update={"failure": failure}), files)
    assert "+def tax(taxed):" in diff(files, asked)
    assert ' def tax():\n+    shop.plug("tax")' in diff(files, borrowed)


@pytest.mark.parametrize(
    ("removal", "mended"),
    [
        ('del shop.PLUGINS["tax"]', '+    shop.PLUGINS.pop("tax", None)'),
        ('shop.PLUGINS.pop("tax")', '+    shop.PLUGINS.pop("tax", None)'),
        ('os.remove("tax")', '+    if os.path.exists("tax"):\n+        os.remove("tax")'),
        ('shop.unplug("tax")', None),
    ],
)
def test_no_set_up_is_written_for_a_tear_down_to_remove(removal, mended):
    diagnosis, files = diagnosed(SAMPLES["leans_on_what_a_fixture_could_do"])
    files[TEST_FILE] += (
        f'\n\ndef teardown_module():\n    os.remove("log")\n    {removal}\n'.encode()
    )
    line = files[TEST_FILE].count(b"\n")
    text = f"{TEST_FILE}:{line}: in teardown_module\n    {removal}\nE   KeyError: 'tax'"
    failure = Failure(test=diagnosis.test, file=TEST_FILE, type="KeyError", text=text)
    found = patches(diagnosis.model_copy(update={"failure": failure}), files)
    ends = [diff(files, one).partition(' os.remove("log")\n')[2] for one in found]
    assert ends == [f"-    {removal}\n{mended}"] * bool(mended)


@pytest.mark.parametrize("name", SAMPLES)
def test_no_coroutine_is_decorated_with_a_patcher(name):
    diagnosis, files = diagnosed(SAMPLES[name])
    files = {path: one.replace(b"def test_", b"async def test_") for path, one in files.items()}
    for one in patches(diagnosis, files):
        signs = re.findall(r"(?m)^([+-]) *@[\w.]*patch", diff(files, one))
        assert signs.count("+") <= signs.count("-")


@pytest.mark.parametrize(("both", "alone"), [(b"A\nb\nC\n", b"a\nb\nC\n"), (b"AA\nb\nc\n", None)])
def test_a_second_patch_stands_alone_unless_it_builds_on_the_first(both, alone):
    files = {TEST_FILE: b"a\nb\nc\n"}
    first, second = Candidate("One", {TEST_FILE: b"A\nb\nc\n"}), Candidate("Two", {TEST_FILE: both})
    found = by_itself(first, second, Sources(files, files.get))
    assert found == (alone and Candidate("Two", {TEST_FILE: alone}))


def test_a_subject_names_no_change_twice():
    both = Candidate("Reset a, and clear b", {TEST_FILE: b""})
    subjects = [
        joined(both, Candidate(one, {})).summary for one in ("Reset a", "Clear b", "Mend c")
    ]
    assert subjects == [both.summary, both.summary, "Reset a, and clear b, and mend c"]


def test_no_object_is_built_again_in_each_of_the_polluters_siblings():
    sample = SAMPLES["data_that_two_tests_spoil_alike"]
    found = patches(*diagnosed(sample._replace(source=sample.source.replace('["tea"]', "new()"))))
    assert "Give test_a its own ORDER" in [one.summary for one in found]
    assert not any("siblings" in one.summary for one in found)


def test_a_file_whose_last_lines_go_does_not_end_in_blank_ones():
    diagnosis, files = diagnosed(SAMPLES["variable_put_back_only_if_it_was_set"])
    files[TEST_FILE] = files[TEST_FILE].partition(b"\n\ndef test_b")[0]
    assert patches(diagnosis, files)[0].files[TEST_FILE].endswith(b'== "3"\n')


def test_no_blank_line_is_left_below_a_docstring():
    sample = SAMPLES["variable_put_back_only_if_it_was_set"]
    source = sample.source.replace("def test_a():", 'def test_a():\n            """Aisles."""')
    (content,) = patches(*diagnosed(sample._replace(source=source)))[0].files.values()
    assert b'"""Aisles."""\n    monkeypatch.setenv(' in content


def test_a_variable_whose_name_is_worked_out_is_named_by_its_code():
    diagnosis, files = diagnosed(SAMPLES["variable_put_back_only_if_it_was_set"])
    files[TEST_FILE] = files[TEST_FILE].replace(b'["SHOP_AISLE"]', b'["SHOP_" + "AISLE"]')
    subject = 'Restore os.environ["SHOP_" + "AISLE"] after test_a'
    assert patches(diagnosis, files)[0].summary == subject


def test_an_import_goes_with_its_last_use():
    diagnosis, files = diagnosed(SAMPLES["variable_put_back_only_if_it_was_set"])
    files[TEST_FILE] = files[TEST_FILE].replace(b"os.getenv", b"read")
    assert b"import os" not in patches(diagnosis, files)[0].files[TEST_FILE]


def test_a_parametrize_that_is_kept_in_a_variable_costs_no_patch():
    diagnosis, files = diagnosed(SAMPLES["shallow_copy"])
    usual = [one.summary for one in patches(diagnosis, files)]
    files[TEST_FILE] = files[TEST_FILE].replace(b"\ndef test_a", b"@sizes_parametrize\ndef test_a")
    assert usual
    assert [one.summary for one in patches(diagnosis, files)] == usual


@pytest.mark.parametrize(("used", "is_seeded"), [("abs", True), ("shop.price", False)])
def test_no_victim_gets_a_generator_whose_draws_go_into_the_product(used, is_seeded):
    source = f"""
        import random
        import shop

        def test_a():
            random.random()  # @

        def test_b():
            assert {used}(random.randrange(9))
        """
    found = patches(*diagnosed(Sample(other("random", change="mutated"), source)))
    assert ("Give test_b a generator of its own" in [one.summary for one in found]) == is_seeded
