"""Patches for a project that still runs Python 2, or takes `mock` from its own package."""

import pytest

from tests.checks.leak_samples import Sample, other, value
from tests.checks.test_repairs_state import diagnosed, diff, patches

TOX = {"tox.ini": b"[tox]\nenvlist = py27, py38\n"}
HOOKS = Sample(
    value("own seen", type="list", before="[]"),
    """
    from base import Base

    seen = []


    class TestIt(Base):
        def test_a(self):
            seen.append(1)  # @

        def test_b(self):
            self.assertEqual(seen, [])
    """,
)
FOLDER = Sample(
    other("folder", "out"),
    """
    import os


    def test_a():
        os.mkdir("out")  # @


    def test_b():
        assert os.listdir("out") == []
    """,
    leans=True,
)
PLUGINS = Sample(
    value("shop PLUGINS ['tax']", "added", holder_type="dict"),
    """
    import shop


    def test_a():
        shop.plug("tax")  # @


    def test_b():
        assert shop.options() and not shop.PLUGINS
    """,
)


def shown(sample, more):
    diagnosis, files = diagnosed(sample)
    return [diff(files, one) for one in patches(diagnosis, files | more)]


@pytest.mark.parametrize(
    ("sample", "in_3", "in_both"),
    [
        (HOOKS, "seen.clear()", "del seen[:]"),
        (HOOKS, "super().", "super(TestIt, self)."),
        (FOLDER, "exist_ok", 'if not os.path.isdir("out"):\n+        os.makedirs("out")'),
    ],
)
def test_a_patch_is_put_in_words_that_both_have(sample, in_3, in_both):
    assert in_3 in "".join(shown(sample, {}))
    older = "".join(shown(sample, TOX))
    assert in_both in older
    assert in_3 not in older


def test_a_patch_that_needs_python_3_comes_last():
    assert "from unittest import mock" in shown(PLUGINS, {})[0]
    needs = ["from unittest import mock" in one for one in shown(PLUGINS, TOX)]
    assert needs == sorted(needs)
    assert {*needs} == {False, True}


@pytest.mark.parametrize(
    ("path", "text", "is_run"),
    [
        ("tox.ini", "envlist = py{27,38}", True),
        (".travis.yml", "python:\n  - 2.7\r\n  - 3.8", True),
        (".travis.yml", 'python:\n  - "2.7"', True),
        (".github/workflows/ci.yml", "python-version: [2.7, 3.8]", True),
        ("tox.ini", "# py27 is gone\ndeps = pytest==6.2.7", False),
        ("tox.ini", "deps = pytest>=2.7", False),
        (".github/workflows/ci.yml", "uses: cache@v2.7", False),
        ("README.md", "py27", False),
    ],
)
def test_only_what_its_ci_runs_counts(path, text, is_run):
    assert ("del seen[:]" in "".join(shown(HOOKS, {path: text.encode()}))) == is_run


def test_mock_comes_from_where_the_files_beside_it_take_it():
    backport = {"test_x.py": b"from mock import Mock\n"}
    assert "+import mock\n" in shown(PLUGINS, backport | TOX)[0]
    mixed = backport | {"test_y.py": b"from unittest import mock\n"}
    assert "+from unittest import mock\n" in shown(PLUGINS, mixed)[0]
