"""Instrumented Python does what it did, however its file is laid out."""

import pytest

from flakewarden.checks.teeth.outline import Outline

TEST = "def test_a():\n    assert len('é') == 1\n"


def outline_of(content):
    outline = Outline({"test_a.py": content}.get)
    outline.add(["test_a.py"])
    return outline


@pytest.mark.parametrize(
    "content",
    [
        TEST.encode(),
        f'"""Doc."""\nfrom __future__ import annotations  # why\n{TEST}'.encode(),
        f"#!/bin/python\n# coding: latin-1\n{TEST}".encode("latin-1"),
        f"\ufeffimport os\n{TEST}".replace("\n", "\r\n").encode(),
    ],
)
def test_a_file_still_runs_and_notes_its_check(tmp_path, content):
    module = {}

    exec(outline_of(content).instrumented(str(tmp_path))["test_a.py"], module)
    module["test_a"]()

    assert (tmp_path / "ran").read_text() == "loaded test_a.py\n0\n"
    assert module.get("__doc__") == ("Doc." if b"Doc." in content else None)


def test_it_runs_as_before_where_the_folder_cannot_be_reached(tmp_path):
    content = b"def half(n):\n    if n % 2 == 0:\n        return n // 2\n"
    module = {}

    exec(outline_of(content).instrumented(str(tmp_path / "absent"))["test_a.py"], module)

    assert (module["half"](4), module["half"](3)) == (2, None)


def test_syntax_newer_than_our_interpreter_is_read():
    outline = outline_of(b"type X = int\ndef test_a[T]():\n    assert f() == 1\n")

    assert [(site.kind, site.place) for site in outline.sites] == [("check", "test_a.py:3")]


def test_a_file_that_does_not_parse_is_named():
    assert outline_of(b"def (").unreadable == {"test_a.py": "could not be parsed"}
