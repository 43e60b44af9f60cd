"""Each side has its own commit's submodules and LFS content, from what the checkout holds."""

import os
import re
import shutil

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.fetching import fetch_contents
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.jobs.diagnose import diagnose
from flakewarden.bot.runner.jobs.reproduce.older import with_change
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from tests.door import COMMAND, SHELL_TEST, shell_test
from tests.project import Project

needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")


@pytest.fixture(autouse=True)
def submodules_may_be_folders(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'protocol.file.allow=always'")


@pytest.fixture
def library(tmp_path):
    """A repository with a submodule of its own."""
    inner, library = Project(tmp_path / "inner"), Project(tmp_path / "library")
    inner.commit({"deep.txt": "deep"})
    library.git("submodule", "add", "../inner", "inner")
    library.commit({"answer": "41"})
    return library


def add(project, library):
    project.git("submodule", "add", "--name", "lib", f"../{library.root.name}", "vendor/lib.js")
    project.git("submodule", "update", "--init", "--recursive")


def bump(project, library):
    library.commit({"answer": "42"})
    project.git("submodule", "update", "--remote")


def clone(project, *flags):
    project.git("clone", *flags, project.root.as_uri(), project.root.with_name("clone"))
    copy = Project.__new__(Project)
    copy.root = project.root.with_name("clone")
    return copy


def track(project, files):
    project.git("lfs", "install", "--local")
    project.git("lfs", "track", "*.bin")
    return project.commit(files)


@pytest.fixture
def worktree(tmp_path_factory):
    return lambda project, commit: Worktree(
        Checkout(project.root), commit, tmp_path_factory.mktemp("side")
    )


def everything_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "flake_attempts" not in path.parts}


def test_a_bump_is_a_fix_and_needs_no_network(door, library):
    add(door, library)
    check = "cd vendor/lib.js && grep deep inner/deep.txt && grep 42 answer && rm -r answer inner"
    door.history(shell_test(check), {})
    bump(door, library)
    door.commit()
    library.root.rename(library.root.with_name("gone"))
    before = everything_in(door.root)

    answer = door.reproduce(SHELL_TEST, "--command", COMMAND)

    assert (answer["reason"], answer["fix"]) == ("accepted", {"runs": 5, "failed": 0})
    assert [cause.path for cause in door.attempts()[0].attempt.causes] == ["vendor/lib.js"]
    assert everything_in(door.root) == before
    assert door.is_clean()


def test_a_bump_is_applied_to_an_older_commit(project, library, worktree):
    add(project, library)
    older, parent = project.commit(), project.commit({"a": "1"})
    bump(project, library)
    made = with_change(Checkout(project.root), older, parent, project.commit(), [], {})
    with worktree(project, made) as tree:
        assert (tree.root / "vendor/lib.js/answer").read_text() == "42"


@pytest.mark.parametrize("lacking", ["the submodule", "its commit", "one that HEAD has not"])
def test_what_is_missing_stops_it_and_the_printed_command_fetches_it(
    project, library, worktree, lacking
):
    project.commit({"a": "1"})
    add(project, library)
    project.commit()
    copy = clone(project, *["--recurse-submodules"] * (lacking == "its commit"))
    if lacking != "the submodule":
        bump(project, library)
    commit = project.commit()
    copy.git("fetch", "--no-recurse-submodules")
    if lacking == "one that HEAD has not":
        copy.git("reset", "--hard", "HEAD~")

    with pytest.raises(BadInput, match=r"submodule vendor/lib\.js at") as refusal:
        worktree(copy, commit).__enter__()

    assert len(copy.git("worktree", "list").splitlines()) == 1
    assert copy.shell(re.search("run `(.*?)`", str(refusal.value))[1]).returncode == 0
    with worktree(copy, commit) as tree:
        assert (tree.root / "vendor/lib.js/inner/deep.txt").exists()


def test_a_submodule_that_git_is_told_to_leave_stays_empty(project, library, worktree):
    add(project, library)
    commit, copy = project.commit(), clone(project)
    copy.git("config", "--file", ".gitmodules", "submodule.lib.update", "none")
    with worktree(copy, commit) as tree:
        assert not any((tree.root / "vendor/lib.js").iterdir())


@needs_lfs
def test_each_side_has_its_own_large_files_in_every_run(door):
    check = shell_test("grep -x 42 a.bin && echo spoilt > a.bin")
    track(door, {})
    door.history(check | {"a.bin": "41\n"}, {"a.bin": "42\n"})
    assert "oid sha256" in door.git("show", "HEAD:a.bin")
    assert door.reproduce(SHELL_TEST, "--command", COMMAND)["reason"] == "accepted"


@needs_lfs
def test_missing_large_files_stop_it_unless_they_are_excluded(project, worktree):
    commit, copy = track(project, {"a.bin": "a", "big/b.bin": "b"}), clone(project)
    copy.git("config", "lfs.fetchexclude", "big")
    with pytest.raises(BadInput, match=r"a\.bin is in Git LFS") as refusal:
        worktree(copy, commit).__enter__()

    assert copy.shell(re.search("run `(.*?)`", str(refusal.value))[1]).returncode == 0
    with worktree(copy, commit) as tree:
        assert (tree.root / "a.bin").read_text() == "a"
        assert "oid sha256" in (tree.root / "big/b.bin").read_text()


@needs_lfs
def test_a_diagnosis_makes_do_with_starting_points_and_says_so(project):
    commit = track(project, shell_test('test "$TZ" = UTC') | {"a.bin": "a"})
    asked = Conditions(runs=1, command=COMMAND)
    request = JobRequest(test=SHELL_TEST, commit=commit, conditions=asked, policy=Policy())
    answer = diagnose(request, Checkout(clone(project).root))
    assert answer.mechanism == "clock"
    assert "a.bin is in Git LFS" in answer.evidence[-1]


@needs_lfs
def test_a_runner_fetches_all_that_a_plain_checkout_lacks(project, library, worktree):
    track(library, {"inside.bin": "inside"})
    library.git("lfs", "uninstall", "--local")
    add(project, library)
    commit, copy = track(project, {"a.bin": "a"}), clone(project)

    fetch_contents(Checkout(copy.root), [commit], os.environ)

    with worktree(copy, commit) as tree:
        paths = "a.bin", "vendor/lib.js/inside.bin", "vendor/lib.js/inner/deep.txt"
        assert [(tree.root / path).read_text() for path in paths] == ["a", "inside", "deep"]
    copy.git("submodule", "update", "--init", "--recursive")
