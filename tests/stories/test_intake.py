"""What the receiver and the API take, and what they refuse without harm to what is stored."""

import gzip
import hmac
import json
from dataclasses import asdict
from urllib.parse import urlencode

import pytest

from flakewarden.bot.server.payloads import is_heard
from tests.operations.floods import post, post_hook
from tests.stories.driver import TEST, failure

RED = ("failure", "1 red")


def hook(story, body, event="push", **replaced):
    return post_hook(story.stage.url, body, story.hub.webhook_secret, event, **replaced)


def upload(story, body, token=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["Authorization"] = f"Bearer {token or story.token()}"
    return post(story.stage.url, f"/api/v1/repos/{story.repo.name}/runs", body, headers)


def test_a_bad_webhook_is_refused_by_its_cause(story):
    story.flake()
    sha1 = "sha1=" + hmac.digest(story.hub.webhook_secret.encode(), b"{}", "sha1").hex()
    for (status, cause), expected in [
        (hook(story, b"{}", X_Hub_Signature_256="sha256=" + "0" * 64), (401, "does not match")),
        (hook(story, b"{}", X_Hub_Signature_256="sha256=\xe9"), (401, "does not match")),
        (hook(story, b"{}", X_Hub_Signature_256=None, X_Hub_Signature=sha1), (401, "is missing")),
        (hook(story, b"{}", X_GitHub_Event=None), (400, "X-GitHub-Event")),
        (hook(story, b'{"ref": '), (400, "not JSON")),
        (hook(story, b"[" * 60_000), (400, "not JSON")),
        (hook(story, b"[" * 200_000), (400, "more than 120,000 lists and objects")),
        (hook(story, b"[]"), (400, "not that of a push event")),
        (hook(story, b'{"installation": {"id": 1}}'), (400, "not that of a push event")),
        (hook(story, b"", Content_Length=str(33 * 2**20)), (413, "32 MiB")),
    ]:
        assert (status, expected[1] in cause) == (expected[0], True), cause
    story.settle()
    assert story.status()["title"] == "1 red"


@pytest.mark.parametrize("as_form", [False, True])
def test_a_webhook_of_25_megabytes_is_acted_on(story, as_form):
    commit = story.repo.commit("main", {"a.py": "a = 1\n"})
    payload = next(one.payload for one in story.hub.pending if one.event == "push")
    story.hub.pending.clear()
    body = json.dumps(payload | {"padding": "x" * 25_000_000})
    kind = "application/x-www-form-urlencoded" if as_form else "application/json"
    body = urlencode({"payload": body}) if as_form else body
    assert hook(story, body.encode(), Content_Type=kind)[0] == 202
    story.settle()
    assert story.check(commit).conclusion == "neutral"


def test_githubs_example_payloads_are_all_taken(story, node_modules):
    index = node_modules / "@octokit/webhooks-examples/api.github.com/index.json"
    queued = set()
    for kind in json.loads(index.read_bytes()):
        for payload in kind["examples"] if is_heard(kind["name"]) else kind["examples"][:1]:
            payload = payload | {"installation": payload.get("installation") or {"id": 1}}
            status, answer = hook(story, json.dumps(payload).encode(), kind["name"])
            assert status in (200, 202), answer
            queued |= {kind["name"]} if answer["queued"] else set()
    story.settle()
    assert queued >= {"push", "pull_request", "merge_group", "check_run", "check_suite"}
    assert queued >= {"workflow_run", "installation", "installation_repositories", "repository"}


def test_a_bad_upload_is_refused_by_its_cause(story):
    run = story.flake()
    good = asdict(story.packed(run, TEST))
    bomb = gzip.compress(b" " * (129 * 2**20), compresslevel=1)

    def changed(**fields):
        return json.dumps(good | fields).encode()

    for (status, cause), expected in [
        (upload(story, b'{"commit": '), "Invalid JSON"),
        (upload(story, b"[" * 100_000), "Invalid JSON"),
        (upload(story, changed(schema=2)), "schema"),
        (upload(story, changed(tree="HEAD")), "its tree is not a full git object id"),
        (upload(story, changed(passed=[7])), "passed.0"),
        (upload(story, changed(passed=["t"] * 1_000_001)), "more than 1,000,000 tests"),
        (upload(story, changed(), Content_Encoding="gzip"), "not gzip"),
        (upload(story, gzip.compress(changed())[:-20], Content_Encoding="gzip"), "cut short"),
        (upload(story, bomb, Content_Encoding="gzip"), "over 128 MiB once decompressed"),
    ]:
        assert (status, expected in cause) == (400, True), cause
    assert upload(story, b"", Content_Length=str(65 * 2**20))[0] == 413
    assert [(one["failed"], one["runs"]) for one in story.status()["suspects"]] == [(1, 2)]


def test_a_credential_opens_only_its_own_repository(begin):
    ours, theirs = begin(), begin()
    run, their_run = ours.start_ci(), theirs.start_ci()
    body = json.dumps(asdict(ours.packed(run, failure(retried=True)))).encode()
    for token, expected in [
        (theirs.token(), (403, "for another repository")),
        (their_run.oidc_token(ours.stage.url), (403, "for another repository")),
        (their_run.oidc_token(ours.stage.url, repository=ours.repo.name), (403, "another")),
        (run.oidc_token("https://other.test"), (401, "audience")),
        ("fwt_" + "0" * 48, (401, "unknown, or was revoked")),
        ("hunter2", (401, "not a JWT")),
    ]:
        status, cause = upload(ours, body, token)
        assert (status, expected[1] in cause) == (expected[0], True), cause
    assert ours.status()["suspects"] == theirs.status()["suspects"] == []
    assert upload(ours, body)[0] == 201
    assert ours.status()["title"].endswith("1 red")


def test_a_run_of_100000_tests_with_1000_failures_is_judged(story):
    story.tests = [f"tests/test_{n // 100}.py::test_{n}" for n in range(100_000)]
    story.flake("main", *story.tests[::100])
    assert story.verdict() == ("failure", "1,000 red")
