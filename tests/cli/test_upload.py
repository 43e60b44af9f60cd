import hashlib
import socket

import pytest

from flakewarden.checks.runs.upload import MAX_MESSAGE_CHARS
from tests.jobs import job, junit, leases, read_upload, serving, whole

FAILS = whole(junit(t="<failure/>", fine=""))
OWNED = {"test": "C::t", "owner": "@team", "expires_on": "2030-01-01"}
UPLOAD = ["upload", "out.xml", "--exit-code=1", "--repo=o/r"]


@pytest.fixture(autouse=True)
def commit(project):
    made = project.commit({"a.py": "", **leases("C::t")})
    project.write({"out.xml": FAILS})
    return made


def app(url):
    return {"FLAKEWARDEN_URL": url, "FLAKEWARDEN_TOKEN": "for-the-app"}


@pytest.mark.parametrize(("owned", "code"), [([OWNED], 0), ([], 1)])
def test_the_apps_receipt_decides_and_git_does_not(project, commit, owned, code):
    receipt = {"run": 4, "new": True, "owned": owned, "notes": ["a note\n::error::x"]}
    with serving((201, receipt)) as (url, requests):
        done = job(project, *UPLOAD, "--suite=unit", env=app(url) | {"GITHUB_JOB": "build"})
    assert (done.code, done.upload) == (code, None)
    assert "uploaded as run 4\nflakewarden: a note ::error::x" in done.said
    assert requests[0].path == "/api/v1/repos/o/r/runs"
    sent = read_upload(requests[0].body)
    assert (sent.commit, sent.tree) == (commit, project.git("rev-parse", "HEAD^{tree}"))
    assert (sent.suite, sent.origin.branch, sent.passed) == ("unit", "main", ("C::fine",))
    assert sent.variant.startswith("build/")


@pytest.mark.parametrize(
    ("total", "times", "seconds"),
    [
        ("", ("2.5", "4.1"), 7),
        ('time="5"', ("2.5", "4.1"), 5),
        ("", ("1,200.5", "0"), 1201),
        ("", ("soon", "4"), 0),
        ("", ("nan", "4"), 0),
        ("", ("-9", "4"), 0),
    ],
)
def test_an_upload_takes_its_duration_from_the_report(project, total, times, seconds):
    suites = "".join(
        f'<testsuite time="{time}"><testcase classname="C" name="t{n}"/></testsuite>'
        for n, time in enumerate(times)
    )
    project.write({"out.xml": f"<testsuites {total}>{suites}</testsuites>"})
    assert job(project, *UPLOAD).upload.seconds == seconds


def test_an_app_out_of_reach_keeps_the_exit_code_and_the_upload(project):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        done = job(project, *UPLOAD, env=app(f"http://127.0.0.1:{unheard.getsockname()[1]}"))
    assert (done.code, done.failed) == (1, ["C::t"])
    assert "cannot reach the App" in done.said


def test_a_fork_has_no_credentials_and_uses_the_leases_in_git(project):
    with serving() as (url, requests):
        done = job(project, *UPLOAD, env={"FLAKEWARDEN_URL": url})
    assert (done.code, done.failed, requests) == (0, ["C::t"], [])
    assert "a lease goes by the kind of failure alone" in done.said


def test_the_outbox_holds_one_file_named_by_its_digest_and_git_ignores_it(project, tmp_path):
    for env in ({}, {}, {"RUNNER_TEMP": str(tmp_path)}):
        job(project, *UPLOAD, env={"FLAKEWARDEN_OUTBOX": "", **env})
    for folder in (project.root / ".flakewarden" / "outbox", tmp_path / "flakewarden"):
        (file,) = folder.iterdir()
        assert file.name == f"{hashlib.sha256(file.read_bytes()).hexdigest()}.json.gz"
    assert project.git("status", "--porcelain") == "?? out.xml"


@pytest.mark.parametrize(
    "change",
    [
        {"a.py": "edited"},
        {"new/b.py": "", "out.xml": '<testsuite><testcase file="new/b.py"/></testsuite>'},
    ],
)
def test_uncommitted_code_is_uploaded_only_in_ci(project, change):
    project.write(change)
    with serving() as (url, requests):
        done = job(project, *UPLOAD, env=app(url))
    assert (done.upload, requests) == (None, [])
    assert f"{next(iter(change))} has uncommitted changes" in done.said
    assert job(project, *UPLOAD, env={"CI": "true"}).upload


def test_secrets_go_before_the_text_is_cut_and_leave_names_too(project):
    secret = "Zq8" * 4 + "Xv7" * 4
    message = "." * (MAX_MESSAGE_CHARS // 2 - 16) + secret + "." * MAX_MESSAGE_CHARS
    literal = "parses[pg://user:word@db]"
    report = junit(**{f"t[{secret}]": f'<failure message="{message}"/>', literal: ""})
    project.write({"out.xml": report})
    upload = job(project, *UPLOAD, env={"DEPLOY_TOKEN": secret}).upload
    (failure,) = upload.failures
    assert "Zq8" not in repr(upload)
    assert len(failure.message) <= MAX_MESSAGE_CHARS
    assert (failure.test, upload.passed) == ("C::t[[redacted]]", (f"C::{literal}",))


def test_a_report_of_100000_cases(project):
    project.write({"out.xml": whole(junit(t="<failure/>", **{f"t{n}": "" for n in range(99_999)}))})
    done = job(project, *UPLOAD)
    assert (done.code, done.failed, len(done.upload.passed)) == (0, ["C::t"], 99_999)


def test_one_broken_report_refuses_the_whole_upload(project):
    project.write({"more/TEST-b.XML": FAILS[:-3]})
    done = job(project, *UPLOAD, "more")
    assert (done.code, done.upload) == (2, None)
    assert "more/TEST-b.XML: not well-formed XML" in done.said
