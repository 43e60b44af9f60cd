import subprocess
import sys

import pytest

from flakewarden.checks.properties.seal import SEAL_PATH
from tests.jobs import job
from tests.property_samples import CORPUS, POLICY, sealed

LARGE = "tests/corpus/large.json"


def hook(project, files):
    project.write(files)
    project.git("add", "--all")
    return project.flakewarden("hook", "pre-commit")


def test_contents_that_change_under_one_name_stop_run_before_any_test(project):
    project.write(POLICY | CORPUS | {".gitignore": "*.pyc", "tests/corpus/a.pyc": "ignored"})
    assert project.flakewarden("seal", cwd=project.root / "tests").returncode == 0
    assert (project.root / SEAL_PATH).read_text() == sealed(CORPUS)[SEAL_PATH]
    project.commit({LARGE: "[1, 2, 4]\n"})
    checked = project.flakewarden("seal", "--check")
    ran = job(project, "run", "--", "touch", "started")
    assert (checked.returncode, ran.code) == (1, 1)
    assert f"changed: {LARGE}" in checked.stderr
    assert f"changed: {LARGE}" in ran.said
    assert not (project.root / "started").exists()


def test_a_checkout_with_windows_line_ends_has_the_same_seal(project):
    project.commit(POLICY | sealed(CORPUS))
    project.git("config", "core.autocrlf", "true")
    project.write({LARGE: None, SEAL_PATH: None})
    project.git("checkout", "--", ".")
    assert (project.root / LARGE).read_bytes().endswith(b"\r\n")
    assert project.flakewarden("seal", "--check").returncode == 0


@pytest.mark.parametrize("link", [LARGE, "tests"])
def test_a_symlink_cannot_stand_in_for_the_corpus(project, link):
    project.commit(POLICY | sealed(CORPUS))
    (project.root / link).rename(project.root / "elsewhere")
    (project.root / link).symlink_to(project.root / "elsewhere")
    done = project.flakewarden("seal")
    assert (done.returncode, "is a symlink" in done.stderr) == (2, True)


def test_the_hook_lets_drift_through_only_alone_and_sealed(project):
    project.commit(POLICY | sealed(CORPUS) | {"code.py": "1"})
    edited = CORPUS | {LARGE: "[]"}
    unsealed = hook(project, edited)
    assert (unsealed.returncode, f"changed: {LARGE}" in unsealed.stderr) == (1, True)
    assert hook(project, sealed(edited)).returncode == 0
    # Dropping the table in the same commit does not unseal anything.
    mixed = hook(project, {"code.py": "2"} | dict.fromkeys(POLICY, ""))
    assert mixed.returncode == 1
    assert f"sealed: {LARGE}\n" in mixed.stderr
    assert "other: code.py\n" in mixed.stderr


def test_the_hook_warns_of_a_mixed_branch_and_passes_a_merge(project):
    start = project.commit(POLICY | sealed(CORPUS))
    project.git("update-ref", "refs/remotes/origin/HEAD", start)
    project.commit(sealed(CORPUS | {LARGE: "[]"}))
    warned = hook(project, {"code.py": "1"})
    assert (warned.returncode, "warning: on this branch" in warned.stderr) == (0, True)
    project.commit()
    project.git("switch", "--create", "other", start)
    project.commit({"other.py": "1"})
    project.git("merge", "--no-commit", "main")
    merged = hook(project, {})
    assert (merged.returncode, merged.stderr) == (0, "")


def test_a_project_without_the_table_does_not_wait_for_the_policy_reader(project):
    project.commit(dict.fromkeys(POLICY, "mode = 'observe'  # no properties yet\n"))
    script = (
        "import sys, pathlib, flakewarden.bot.runner.ci.wrapping as job;"
        "print(job.property_table(job.Checkout(pathlib.Path())), 'pydantic' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=project.root, text=True)
    assert printed == "None False\n"
