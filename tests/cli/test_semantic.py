import json

import pytest


@pytest.fixture
def changed(project):
    project.commit({"src/a.ts": "f(1)", "src/b.ts": "let b", "run.odd": "a", "same.py": "a"})
    project.commit({"src/a.ts": "f(2)", "src/b.ts": "let b: B", "run.odd": "b", "é.md": "a"})
    return project


def test_every_changed_file_is_judged(changed):
    done = changed.flakewarden("semantic", "HEAD~", "HEAD", "--json")
    assert done.returncode == 0
    rows = json.loads(done.stdout)["paths"]
    assert [(row["path"], row["verdict"], row["reason"]) for row in rows] == [
        ("run.odd", "unjudged", "no-reader"),
        ("src/a.ts", "semantic", "changed"),
        ("src/b.ts", "not-semantic", "type-only"),
        ("é.md", "not-semantic", "markdown"),
    ]


def test_paths_are_typed_from_the_current_folder(changed):
    paths = ("./b.ts", changed.root / "same.py")
    done = changed.flakewarden("semantic", "HEAD~", "HEAD", *paths, cwd=changed.root / "src")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "not-semantic  src/b.ts: type-only, only types changed",
        "not-semantic  same.py: unchanged, the file is the same in both commits",
        "Not a semantic change: no file that a reader judges has different code.",
    ]


def test_a_named_file_that_cannot_be_judged_refuses_a_real_change(changed):
    done = changed.flakewarden("semantic", "HEAD~", "HEAD", "src/", "run.odd")
    assert done.returncode == 1
    assert "semantic      src/a.ts" in done.stdout
    assert done.stdout.endswith("Refused: run.odd cannot be judged.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nope", "HEAD"], "'nope' is not a commit"),
        (["HEAD~", "HEAD", "src/c.ts"], "neither commit has a file or folder at 'src/c.ts'"),
        (["HEAD~", "HEAD", "../a.ts"], "is outside the checkout"),
    ],
)
def test_a_wrong_call_is_named(changed, arguments, message):
    done = changed.flakewarden("semantic", *arguments, "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_parsers_keep_their_warnings_to_themselves(project):
    for n in (1, 2):
        project.commit({"a.js": f"r = /[[a]/; f({n})", "a.py": f"f('\\d', {n})"})
    done = project.flakewarden("semantic", "HEAD~", "HEAD", env={"PYTHONWARNINGS": "default"})
    assert (done.returncode, done.stderr) == (0, "")
