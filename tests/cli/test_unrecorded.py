"""A job that was set up to report does not look clean when it cannot."""

import pytest

from tests.jobs import job, junit, serving, writing

PASSES = writing(junit(t=""), 0)
ANOTHER_OWNER = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}


def on_actions(workspace):
    return {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(workspace)}


@pytest.mark.parametrize("lacks", ["git", "checkout"])
def test_an_archive_in_place_of_a_checkout_fails_before_the_tests(project, tmp_path, lacks):
    project.commit()
    (archive := project.root / "archive").mkdir()  # the repository above it is not the job's
    env = on_actions(archive) | ({"PATH": str(tmp_path)} if lacks == "git" else {})
    done = job(project, "run", *PASSES, env=env, cwd=archive)
    assert (done.code, done.upload, list(archive.iterdir())) == (2, None, [])
    assert "git 2.18 or later before that step" in done.said
    assert ("git is not installed" in done.said) == (lacks == "git")


def test_another_ci_system_fails_only_if_it_names_the_app(project, tmp_path):
    env = {"CI": "true", "FLAKEWARDEN_OUTBOX": ""}
    assert job(project, "run", *PASSES, env=env, cwd=tmp_path).code == 0
    env["FLAKEWARDEN_URL"] = "http://127.0.0.1"
    assert job(project, "run", *PASSES, env=env, cwd=tmp_path).code == 2


def test_a_job_trusts_no_checkout_outside_its_workspace(project, tmp_path):
    project.commit()
    done = job(project, "run", *PASSES, env=on_actions(tmp_path / "pro") | ANOTHER_OWNER)
    assert (done.code, done.upload) == (2, None)
    assert "another user owns" in done.said


def test_a_checkout_below_the_workspace_is_trusted_by_each_command(project, tmp_path):
    commit = project.commit({"api/out.xml": junit(t="")})
    place = {"env": on_actions(tmp_path) | ANOTHER_OWNER, "cwd": project.root / "api"}
    assert job(project, "upload", "out.xml", "--exit-code=0", **place).upload.commit == commit
    assert project.flakewarden("leases", "check", **place).returncode == 0


@pytest.mark.parametrize(
    ("words", "code"), [(["run", *PASSES], 0), (["inspect", "r.xml"], 0), (["status"], 2)]
)
def test_a_developer_is_told_how_to_trust_another_users_checkout(project, words, code):
    project.commit({"r.xml": junit(t="")})
    done = job(project, *words, env=ANOTHER_OWNER | {"FLAKEWARDEN_URL": "http://127.0.0.1"})
    assert done.code == code
    assert f"run: git config --global --add safe.directory {project.root}" in done.said


@pytest.mark.parametrize(("ci", "code", "expected"), [("true", 0, 2), ("true", 5, 5), ("", 0, 0)])
def test_an_outbox_that_cannot_be_written(project, ci, code, expected):
    project.commit({"file": ""})
    env = {"CI": ci, "FLAKEWARDEN_OUTBOX": "file/outbox"}
    done = job(project, "run", *writing(junit(t=""), code), env=env)
    assert done.code == expected
    assert ("set FLAKEWARDEN_OUTBOX to a folder" in done.said) == bool(ci)


@pytest.mark.parametrize(
    ("status", "workflow", "code"),
    [(401, "", 2), (401, "o/r/.github/workflows/ci.yml@main", 0), (404, "", 0), (500, "", 0)],
)
def test_a_refusal_fails_the_job_only_where_nobody_collects_the_outbox(
    project, status, workflow, code
):
    project.commit({"r.xml": junit(t="")})
    with serving((status, {"error": "no"})) as (url, _):
        env = {"CI": "true", "FLAKEWARDEN_URL": url, "FLAKEWARDEN_TOKEN": "for-the-app"}
        env["GITHUB_WORKFLOW_REF"] = workflow
        done = job(project, "upload", "r.xml", "--exit-code=0", "--repo=o/r", env=env)
    assert (done.code, done.upload.passed) == (code, ("C::t",))
