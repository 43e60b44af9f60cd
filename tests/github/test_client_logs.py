"""A job's log, of which the client keeps only the marked lines."""

import pytest

from flakewarden.bot.demo.standin import Step
from flakewarden.bot.github import GitHubApp, transport
from flakewarden.bot.github.sieve import Sieve
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.github import LogGone

MARKS = (b"<ours>", "\u28ff".encode())


@pytest.fixture
def remote(hub, repo):
    with GitHubApp(app_id=hub.client_id, private_key=hub.private_key, api_url=hub.url) as app:
        yield app.remote(app.find(repo.name))


def sifted(log, size):
    sieve = Sieve(MARKS)
    chunks = (log[at : at + size] for at in range(0, len(log), size))
    return b"".join(map(sieve.passed, chunks)) + sieve.rest()


def test_marked_lines_are_kept_wherever_the_chunks_end():
    log = "a\r\nb <ours> c\r\n\nd\ne \u28ff".encode()
    for size in range(1, len(log) + 1):
        assert sifted(log, size) == "b <ours> c\r\ne \u28ff\n".encode()


def test_a_line_with_no_end_is_not_held():
    kept = sifted(b"." * 2**22 + b"<ours>\n", 2**16)
    assert kept.endswith(b"<ours>\n")
    assert len(kept) < 2**17


def test_only_the_marked_lines_count_against_the_limit(repo, remote, monkeypatch):
    output = "noise\n" * 10_000 + "<ours> 1\n" + "noise\n" * 10_000
    job = repo.start_workflow().list_job("test", "failure", Step("Test", "failure", output))
    assert remote.job_log(job.id, marks=MARKS, max_bytes=100).split()[1:] == [b"<ours>", b"1"]
    with pytest.raises(BadInput, match="too large"):
        remote.job_log(job.id, marks=(b"noise",), max_bytes=100)
    monkeypatch.setattr(transport, "_MAX_SIFTED_BYTES", 100_000)
    with pytest.raises(BadInput, match="too large"):
        remote.job_log(job.id, marks=MARKS, max_bytes=100)


def test_a_log_that_is_not_ready_is_told_from_one_that_is_gone(repo, remote):
    job = repo.start_workflow().list_job("test", None, Step("Test", "failure"))
    assert remote.job_log(job.id, marks=MARKS, max_bytes=100) is None
    job.conclusion, job.log_status = "failure", 410
    with pytest.raises(LogGone):
        remote.job_log(job.id, marks=MARKS, max_bytes=100)
