"""The validator has to be able to fail."""

import pytest

from flakewarden.bot.demo.standin import StandIn
from tests.github import openapi
from tests.github.standin_client import fetch

pytestmark = pytest.mark.usefixtures("validation")
REPO = "/repos/acme/shop"
CHECK = {"name": "gate", "head_sha": "1" * 40, "status": "in_progress"}


def test_good_requests_pass_and_paths_may_hold_slashes():
    openapi.check_request("POST", f"{REPO}/check-runs", body=CHECK)
    openapi.check_request("PATCH", f"{REPO}/issues/1", body={"body": None})
    openapi.check_request("GET", f"{REPO}/contents/a/b.json", {"ref": "main"})
    openapi.check_request("GET", f"{REPO}/commits/a/b/check-runs", {"app_id": "4"})


@pytest.mark.parametrize(
    ("method", "path", "query", "body", "cause"),
    [
        ("GET", "/check-runs", {}, None, "no such operation"),
        ("GET", "/pulls", {"status": "all"}, None, "no query parameter `status`"),
        ("GET", "/pulls", {"state": "merged"}, None, "'merged' is not one of"),
        ("POST", "/issues", {}, {"body": "b"}, "'title' is a required"),
        ("POST", "/issues", {}, None, "None is not of type"),
        ("POST", "/check-runs", {}, {**CHECK, "detail_url": "x"}, "no field `detail_url`"),
        ("PATCH", "/check-runs/1", {}, {"conclusion": "red"}, "'red' is not one of"),
    ],
)
def test_bad_requests_are_named(method, path, query, body, cause):
    with pytest.raises(openapi.Violation, match=cause):
        openapi.check_request(method, REPO + path, query, body)


def test_bad_responses_and_webhooks_are_named():
    with pytest.raises(openapi.Violation, match="not listed"):
        openapi.check_response("POST", f"{REPO}/git/blobs", 200, {})
    with pytest.raises(openapi.Violation, match="'sha' is a required"):
        openapi.check_response("POST", f"{REPO}/git/blobs", 201, {"url": ""})
    with pytest.raises(openapi.Violation, match="'merge_group' is a required"):
        openapi.check_webhook("merge_group", {"action": "checks_requested"})


def test_a_watched_stand_in_raises_when_it_closes(tmp_path):
    hub = StandIn(tmp_path, permissions={}, events=[])
    openapi.watch(hub)
    with pytest.raises(openapi.Violation, match="no such operation"), hub:
        fetch("GET", f"{hub.url}/nothing")


def test_a_missing_description_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(openapi, "DESCRIPTION", tmp_path / "absent.json")
    hub = StandIn(tmp_path, permissions={}, events=[])
    with pytest.raises(pytest.fail.Exception, match=r"Install Node\.js .* TEST_WITHOUT_OPENAPI=1"):
        openapi.watch(hub)
