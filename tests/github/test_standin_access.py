import threading
import time
from http.client import RemoteDisconnected
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from gidgethub import ValidationFailure, sansio

from flakewarden.bot.demo.standin import DeliveryFailed, StandIn
from tests.github.standin_client import app_jwt, client, fetch, names


@pytest.mark.parametrize(
    ("issuer", "seconds", "status"),
    [
        ("4242", 540, 200),
        ("Iv23standin", 540, 200),
        ("1", 540, 401),
        ("4242", -5, 401),
        ("4242", 3600, 401),
    ],
)
def test_a_jwt_needs_our_issuer_and_a_short_life(hub, issuer, seconds, status):
    token = app_jwt(hub, iss=issuer, exp=int(time.time()) + seconds)
    assert fetch("GET", f"{hub.url}/app", token).status == status


def test_jwts_and_tokens_do_not_stand_in_for_each_other(hub, repo, api):
    assert fetch("GET", repo.api_url, app_jwt(hub)).status == 401
    assert fetch("GET", f"{hub.url}/app", api.token).status == 401


def test_tokens_are_long_dotted_and_expire(hub, api):
    assert len(api.token) > 500
    assert api.token.count(".") == 2
    assert api("GET").body["full_name"] == "acme/shop"
    hub.expire_tokens()
    assert api("GET").status == 401


def test_a_missing_permission_is_named(hub, repo):
    api = client(hub, repo, permissions={"issues": "read"})
    assert api("GET", "/issues").status == 200
    refused = api("POST", "/issues", {"title": "x"})
    assert (refused.status, refused.headers["X-Accepted-GitHub-Permissions"]) == (
        403,
        "issues=write",
    )
    assert repo.issues == []


def test_a_token_reaches_only_its_own_repositories(hub, repo, api):
    sibling, foreign = hub.create_repository("acme/blog"), hub.create_repository("other/shop")
    narrow = client(hub, repo, repository_ids=[repo.id])
    assert fetch("GET", sibling.api_url, api.token).status == 200
    assert fetch("GET", sibling.api_url, narrow.token).status == 404
    assert fetch("GET", foreign.api_url, api.token).status == 404
    listed = fetch("GET", f"{hub.url}/installation/repositories", api.token).body
    assert [it["id"] for it in listed["repositories"]] == [repo.id, sibling.id]


def test_the_life_of_an_installation(hub, repo, api):
    sibling = hub.create_repository("acme/blog")
    found = fetch("GET", f"{repo.api_url}/installation", app_jwt(hub)).body
    assert fetch("GET", f"{hub.url}/app/installations/{found['id']}", app_jwt(hub)).body == found
    hub.suspend(repo)
    assert api("GET").status == 403
    hub.suspend(repo, False)
    hub.uninstall(repo)
    repo.commit("main")
    assert api("GET").status == 404
    hub.uninstall(sibling)
    assert api("GET").status == 401
    assert names(hub) == [
        "installation.created",
        "installation_repositories.added",
        "installation.suspend",
        "installation.unsuspend",
        "installation_repositories.removed",
        "installation.deleted",
    ]


def test_an_old_name_redirects(hub, repo, api):
    hub.rename(repo, "store")
    moved = api("GET", "/pulls?state=all")
    assert moved.status == 301
    assert moved.headers["Location"] == f"{hub.url}/repos/acme/store/pulls?state=all"


def test_a_304_costs_nothing_and_the_limit_is_kept(hub, api):
    hub.rate_limit = 2
    first = api("GET")
    again = api("GET", headers={"If-None-Match": first.headers["ETag"]})
    assert (again.status, again.headers["X-RateLimit-Remaining"]) == (304, "1")
    assert api("GET").status == 200
    refused = api("GET")
    assert (refused.status, refused.headers["X-RateLimit-Remaining"]) == (403, "0")


def test_pages_are_linked(repo, api):
    for title in "abc":
        repo.open_issue(title)
    first = api("GET", "/issues?per_page=2")
    last = fetch("GET", sansio._next_link(first.headers["Link"]), api.token)
    assert [it["title"] for it in first.body + last.body] == ["c", "b", "a"]
    assert "next" not in last.headers["Link"]


def test_faults_strike_before_or_after_a_write(hub, repo, api):
    hub.fail(429, path="/issues$", headers={"Retry-After": "7"})
    assert api("GET").status == 200
    assert api("POST", "/issues", {"title": "lost"}).headers["Retry-After"] == "7"
    hub.fail(None, method="POST", after=True)
    with pytest.raises(RemoteDisconnected):
        api("POST", "/issues", {"title": "kept"})
    assert [it["title"] for it in api("GET", "/issues").body] == ["kept"]
    assert [it.status for it in hub.requests] == [201, 200, 429, None, 200]


def test_what_a_hook_raises_is_raised_on_leaving(tmp_path):
    hub = StandIn(tmp_path, permissions={}, events=[])
    hub.on_request.append(lambda exchange: 1 / 0)
    with pytest.raises(ZeroDivisionError), hub:
        fetch("GET", f"{hub.url}/app")


def test_an_event_needs_a_subscription_and_its_permission(tmp_path):
    permissions = {"contents": "read", "pull_requests": "read"}
    hub = StandIn(tmp_path, permissions=permissions, events=["pull_request", "merge_group"])
    repo = hub.create_repository("acme/shop")
    repo.commit("topic")
    repo.enqueue(repo.open_pull("topic"))
    heard = [it.name for it in hub.pending]
    assert heard == ["installation.created", "pull_request.opened", "pull_request.enqueued"]


@pytest.fixture
def received(hub):
    events, secret = [], hub.webhook_secret

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                events.append(sansio.Event.from_http(self.headers, body, secret=secret))
                self.send_response_only(202)
            except ValidationFailure:
                self.send_response_only(401)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        hub.webhook_url = f"http://127.0.0.1:{server.server_port}/webhook"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield events
        server.shutdown()


def test_deliveries_are_signed_and_sent_in_the_order_asked(hub, repo, received):
    repo.open_issue("naïve")
    assert received == []
    assert hub.deliver(lambda batch: batch[::-1] * 2) == 4
    assert [it.event for it in received] == ["issues", "installation"] * 2
    assert received[0].delivery_id == received[2].delivery_id != received[1].delivery_id
    assert hub.deliver() == 0


def test_a_refused_delivery_is_not_sent_again(hub, repo, received):
    hub.webhook_secret = "another"
    with pytest.raises(DeliveryFailed, match="answered 401"):
        hub.deliver()
    repo.open_issue("x")
    assert hub.deliver(strict=False) == 1
    assert [it.status for it in hub.sent] == [401, 401]
