import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from flakewarden.bot.runner.client import AppError, Client, NotConfigured
from flakewarden.checks.runs.upload import Receipt
from tests.jobs import serving

RECEIPT = (201, {"run": 4, "new": True, "from-a-later-version": 1})


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def client(url, token="secret"):
    return Client.from_environment({"FLAKEWARDEN_URL": url, "FLAKEWARDEN_TOKEN": token})


def test_a_call_sends_gzipped_json_and_the_token_without_pasted_space():
    with serving((200, {"a": 1})) as (url, requests):
        assert client(f"{url}/ ", "secret\n").call("POST", "/api/v1/x", {"b": "é"}) == {"a": 1}
    (request,) = requests
    assert (request.path, request.headers["Authorization"]) == ("/api/v1/x", "Bearer secret")
    assert request.headers["Content-Encoding"] == "gzip"
    assert json.loads(gzip.decompress(request.body)) == {"b": "é"}


def test_without_a_token_it_asks_actions_for_one_with_the_app_as_audience():
    with serving((200, {"value": "a.b.c"}), RECEIPT) as (url, requests):
        environ = {
            "FLAKEWARDEN_URL": f"{url}/",
            "FLAKEWARDEN_TOKEN": "",
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{url}/oidc?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "for-actions",
        }
        Client.from_environment(environ).upload("o/r", {})
    assert parse_qs(urlsplit(requests[0].path).query) == {"api-version": ["2.0"], "audience": [url]}
    tokens = [request.headers["Authorization"] for request in requests]
    assert tokens == ["Bearer for-actions", "Bearer a.b.c"]


@pytest.mark.parametrize("first", [None, (503, b"restarting")])
def test_an_upload_is_sent_again_after_a_hang_up_or_a_gateway_error(first):
    with serving(first, RECEIPT) as (url, requests):
        assert client(url).upload("o/r", {}) == Receipt(run=4, new=True)
    assert requests[0].body == requests[1].body


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((403, {"error": "this token is for o/other"}), "403: this token is for o/other"),
        ((413, b"<html>"), "answered 413"),
        ((302, b""), "answered 302"),
        ((200, b"<html>"), "not with JSON"),
        ((200, {"run": 1, "new": True, "owned": ["t"]}), "not a receipt"),
    ],
)
def test_a_refusal_names_its_cause_and_no_redirect_is_followed(answer, cause):
    with serving(answer) as (url, requests), pytest.raises(AppError, match=cause):
        client(url).upload("o/r", {})
    assert len(requests) == 1


def test_wrong_settings_send_nothing():
    with serving() as (url, requests):
        with pytest.raises(NotConfigured, match="FLAKEWARDEN_URL"):
            client("")
        with pytest.raises(NotConfigured, match="id-token: write"):
            client(url, "")
        with pytest.raises(AppError, match="must start with https"):
            client(url.removeprefix("http://")).call("GET", "/api/")
        with pytest.raises(AppError, match="line break"):
            client(url, "one\ntwo").call("GET", "/api/")
    assert requests == []
