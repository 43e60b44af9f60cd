"""What the client does when HTTP goes wrong. The base path is Enterprise Server's throughout."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from flakewarden.bot.github import GitHubApp
from flakewarden.bot.github.cache import Cache
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.ports.github import Refused, Repository, Unavailable
from tests.github.scripted import DROP, HANG, Clock, Scripted, pem, reply, rsa_key

SHOP = Repository(7, 1, "acme/shop", "main", True, "")
OTHER = replace(SHOP, installation=2)
REPO = "/api/v3/repos/acme/shop"
TIP = f"GET {REPO}/git/ref/heads/main"
COMMENT = f"POST {REPO}/issues/1/comments"
ZIP = f"GET {REPO}/actions/artifacts/5/zip"
MINT = "POST /api/v3/app/installations/1/access_tokens"
FOUND = reply(200, {"object": {"sha": "abc"}})


def described(id=7, name="acme/shop"):
    return {"id": id, "full_name": name, "default_branch": "main", "private": True, "html_url": ""}


def commit(sha, tree="root"):
    inner = {"tree": {"sha": tree}, "message": ""}
    return {"sha": sha, "commit": inner, "parents": [], "author": {}, "committer": None}


@pytest.fixture
def server():
    with Scripted() as server:
        server.on(MINT, *(reply(201, {"token": f"token-{n}"}) for n in range(1, 5)))
        server.on(MINT.replace("/1/", "/2/"), reply(201, {"token": "other"}))
        server.on("GET /api/v3/app", reply(200, {"id": 1, "slug": "warden"}))
        server.on(f"GET {REPO}", reply(200, described()))
        server.on(TIP, FOUND)
        yield server


@pytest.fixture
def elsewhere():
    with Scripted() as server:
        yield server


@pytest.fixture
def clock():
    return Clock()


def connect(server, clock, **options):
    url = f"{server.url}/api/v3/"
    key = pem(rsa_key())
    return GitHubApp(
        app_id=1, private_key=key, api_url=url, clock=clock, wait=clock.wait, **options
    )


@pytest.fixture
def app(server, clock):
    with connect(server, clock) as app:
        yield app


@pytest.fixture
def remote(app):
    return app.remote(SHOP)


def test_every_call_names_the_api_version(server, remote):
    assert remote.branch_tip("main") == "abc"
    assert [seen.headers["x-github-api-version"] for seen in server.seen] == ["2022-11-28"] * 2


@pytest.mark.parametrize("fault", [reply(502), reply(520, b"\xff"), reply(408), DROP])
def test_a_read_is_tried_three_times_and_a_write_once(server, remote, clock, fault):
    server.on(TIP, fault, fault, FOUND)
    assert remote.branch_tip("main") == "abc"
    server.on(TIP, fault)
    clock.waits.clear()
    with pytest.raises(Unavailable, match=TIP):
        remote.branch_tip("main")
    assert clock.waits == [0.5, 2]

    server.on(COMMENT, fault)
    with pytest.raises(Unavailable, match=COMMENT):
        remote.comment(1, "hello")
    assert len(server.calls("/comments")) == 1


def test_a_silent_server_times_out(server, clock):
    server.on(MINT, HANG)
    with connect(server, clock, timeout=0.05) as app, pytest.raises(Unavailable, match="timed out"):
        app.remote(SHOP).comment(1, "hello")
    assert clock.waits == []


def test_closing_ends_calls_that_are_under_way(server, app, remote):
    server.on(COMMENT, HANG)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(remote.comment, 1, "hello")
        assert server.hanging.wait(30)
        app.close()
        assert isinstance(call.exception(), Unavailable)
    with pytest.raises(Unavailable, match="closed"):
        remote.comment(1, "hello")


@pytest.mark.parametrize(
    "odd",
    [
        reply(200, b"<html>", content_type="text/html"),
        reply(200, b'{"obj', content_type="application/json"),
        reply(200),
    ],
)
def test_a_reply_that_is_not_json_is_no_answer(server, remote, odd):
    server.on(TIP, odd)
    with pytest.raises(Unavailable):
        remote.branch_tip("main")


def test_a_refusal_names_the_call_and_the_missing_permission(server, remote):
    needs = {"x_accepted_github_permissions": "issues=write"}
    server.on(COMMENT, reply(403, {"message": "Not accessible"}, **needs))
    with pytest.raises(Refused) as raised:
        remote.comment(1, "hello")
    assert str(raised.value) == f"{COMMENT}: 403 Not accessible (the App needs issues=write)"
    assert remote.branch_tip("main") == "abc"


SPENT = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": 1_000_900}


@pytest.mark.parametrize(
    ("limit", "pause"),
    [
        (reply(403, **SPENT), 900),
        (reply(429, **SPENT), 900),
        (reply(403, retry_after=30), 30),
        (reply(429, retry_after=30, **SPENT), 30),
        (reply(403, {"message": "You have exceeded a secondary rate limit"}), 60),
        (reply(429, retry_after="soon"), 60),
    ],
)
def test_a_rate_limit_stops_that_installation_until_it_ends(server, app, clock, limit, pause):
    server.on(TIP, limit, FOUND)
    for left in (pause, pause - 1):
        with pytest.raises(Unavailable) as raised:
            app.remote(SHOP).branch_tip("main")
        assert raised.value.retry_after == left
        clock.now += 1
    assert len(server.calls("/main")) == 1
    assert app.remote(OTHER).branch_tip("main") == "abc"
    clock.now += pause
    assert app.remote(SHOP).branch_tip("main") == "abc"


def test_a_repeated_limit_backs_off(server, remote, clock):
    server.on(TIP, reply(429))
    for pause in (60, 120, 240):
        with pytest.raises(Unavailable) as raised:
            remote.branch_tip("main")
        assert raised.value.retry_after == pause
        clock.now += pause


def test_the_call_that_spends_the_quota_holds_back_the_next(server, remote):
    server.on(COMMENT, reply(201, {}, **SPENT))
    remote.comment(1, "hello")
    with pytest.raises(Unavailable, match="another 900 s"):
        remote.branch_tip("main")


def test_threads_share_one_token_until_it_is_old(server, app, clock):
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: app.remote(SHOP).branch_tip("main"), range(16))) == {"abc"}
    assert len(server.calls("access_tokens")) == 1
    clock.now += 56 * 60
    app.remote(SHOP).branch_tip("main")
    assert server.seen[-1].headers["authorization"] == "bearer token-2"


def test_a_rejected_token_is_replaced_once(server, remote):
    server.on(COMMENT, reply(401), reply(401), reply(201, {}), reply(401))
    remote.comment(1, "hello")
    used = [seen.headers["authorization"][-1] for seen in server.calls("/comments")]
    assert used == ["1", "2", "2"]
    with pytest.raises(Refused, match="401"):
        remote.comment(1, "hello")


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirected_write_stays_a_write(server, remote, status):
    server.on(COMMENT, reply(status, location="/api/v3/repositories/7/issues/1/comments"))
    server.on("POST /api/v3/repositories/7/issues/1/comments", reply(201, {}))
    remote.comment(1, "hello")
    assert [json.loads(seen.body) for seen in server.calls("/comments")] == [{"body": "hello"}] * 2


def test_redirects_and_pages_that_circle_end(server, remote):
    server.on(TIP, reply(302, location="main"))
    with pytest.raises(Refused, match="redirects"):
        remote.branch_tip("main")
    server.on(f"GET {REPO}/pulls", reply(200, [], link='<pulls?page=2>; rel="next"'))
    with pytest.raises(Unavailable, match="circle"):
        remote.open_pulls()


def test_no_link_leads_the_token_to_another_origin(server, elsewhere, remote):
    server.on(TIP, reply(301, location=elsewhere.url))
    server.on(f"GET {REPO}/pulls", reply(200, [], link=f'<{elsewhere.url}/2>; rel="next"'))
    for call in (lambda: remote.branch_tip("main"), remote.open_pulls):
        with pytest.raises(Refused, match="will not follow"):
            call()
    assert elsewhere.seen == []


def test_a_download_is_binary_capped_and_sent_no_token(server, elsewhere, remote):
    content = bytes(range(256))
    server.on(ZIP, reply(302, b"moved" * 99, location=f"{elsewhere.url}/zip?sig=a%2Fb%3D"))
    elsewhere.on("GET /zip", reply(503), reply(200, content))
    assert remote.download(5, max_bytes=256) == content
    assert elsewhere.seen[-1].target == "/zip?sig=a%2Fb%3D"
    assert not any("authorization" in seen.headers for seen in elsewhere.seen)
    with pytest.raises(BadInput, match="larger than 255 bytes"):
        remote.download(5, max_bytes=255)
    server.on(ZIP, reply(410))
    assert remote.download(5, max_bytes=256) is None


def test_pages_are_unwrapped_by_their_key(server, app):
    path = "/api/v3/installation/repositories"
    more = f'<{server.url}{path}?page=2>; rel="next"'
    pages = [{"total_count": 2, "repositories": [described(id)]} for id in (7, 8)]
    server.on(f"GET {path}", reply(200, pages[0], link=more), reply(200, pages[1]))
    assert [repository.id for repository in app.installed(1)] == [7, 8]


def test_etags_are_kept_for_each_installation_and_share_no_objects(server, app):
    fresh = reply(200, {"object": {"sha": "abc"}}, etag='"1"')
    server.on(TIP, lambda seen: reply(304) if "if-none-match" in seen.headers else fresh)
    app.remote(SHOP)._get("/git/ref/heads/main")["object"].clear()
    assert app.remote(SHOP).branch_tip("main") == app.remote(OTHER).branch_tip("main") == "abc"
    asked = [seen.headers.get("if-none-match") for seen in server.calls("/main")]
    assert asked == [None, '"1"', None]


def test_a_full_last_page_is_not_taken_from_the_cache(server, remote):
    server.on(f"GET {REPO}/issues/1/events", reply(200, [{"event": "labeled"}] * 100, etag='"1"'))
    assert remote.landed_as(1) is remote.landed_as(1) is None
    assert "if-none-match" not in server.seen[-1].headers


def test_users_text_stays_inside_its_part_of_the_url(server, remote):
    remote.branch_tip("fix/a{b}#1?x=%41 é")
    remote.role("../../user")
    remote.branch_tip("../../../issues")
    assert [seen.target for seen in server.seen[1:] if seen.path != REPO] == [
        f"{REPO}/git/ref/heads/fix/a%7Bb%7D%231%3Fx%3D%2541%20%C3%A9",
        f"{REPO}/collaborators/..%2F..%2Fuser/permission",
    ]


def test_a_repository_out_of_reach_is_not_an_empty_one(server, remote):
    assert remote.pull(1) is None
    server.on(f"GET {REPO}", reply(404))
    for call in (remote.pull, remote.issue, remote.workflow_run):
        with pytest.raises(Refused):
            call(1)
    with pytest.raises(UnknownCommit):
        remote.blob_id("a" * 40, "ci/flake_leases.json")


def test_a_name_taken_by_another_repository_is_noticed(server, remote):
    server.on(f"GET {REPO}", reply(200, described(8)))
    listed = {"repositories": [described(8), described(7, "acme/store")]}
    server.on("GET /api/v3/installation/repositories", reply(200, listed))
    assert remote.describe().name == "acme/store"


def test_a_transferred_issue_is_gone(server, remote):
    moved = {"number": 1, "repository_url": f"{server.url}/api/v3/repos/acme/other"}
    server.on(f"GET {REPO}/issues/1", reply(301, location="/moved"))
    server.on("GET /moved", reply(200, moved))
    assert remote.issue(1) is None


def test_only_removal_or_suspension_empties_an_installation(server, app):
    server.on(MINT, reply(404), reply(403, {"message": "It has been suspended"}), reply(403))
    assert app.installed(1) == app.installed(1) == []
    with pytest.raises(Refused):
        app.installed(1)


def test_dispatch_on_a_server_that_does_not_tell_the_run(server, remote):
    unknown = reply(422, {"message": '"return_run_details" is not a permitted key.'})
    server.on(f"POST {REPO}/actions/workflows/w.yml/dispatches", unknown, reply(204))
    assert remote.dispatch("w.yml", branch="main", inputs={}) is None
    assert json.loads(server.seen[-1].body) == {"ref": "main", "inputs": {}}


def test_a_truncated_tree_is_walked_and_never_taken_for_whole(server, remote):
    def tree(name, kind, sha):
        entries = [{"path": name, "type": kind, "mode": "0", "sha": sha}]
        return reply(200, {"truncated": False, "tree": entries})

    cut = reply(200, {"truncated": True, "tree": []})
    for sha, root in (("c1", "root"), ("c2", "huge")):
        server.on(f"GET {REPO}/commits/{sha}", reply(200, commit(sha, root)))
    server.on(f"GET {REPO}/git/trees/root", cut, tree("src", "tree", "t1"))
    server.on(f"GET {REPO}/git/trees/t1", tree("a.py", "blob", "b1"))
    server.on(f"GET {REPO}/git/trees/huge", cut)
    assert remote.files("c1", "") == {"src/a.py": "b1"}
    with pytest.raises(Refused, match="too large"):
        remote.blob_id("c2", "a.py")


def test_a_cache_is_bounded_by_size():
    cache = Cache(100_000)
    for key in range(10):
        cache.put(key, "kept", 20_000)
    cache.put("huge", "kept", 90_000)
    assert [key for key in [*range(10), "huge"] if cache.get(key)] == [6, 7, 8, 9]


def test_bad_settings_are_named(server):
    with pytest.raises(BadInput, match="private key"):
        GitHubApp(app_id=1, private_key="nonsense", api_url=server.url)
    with pytest.raises(BadInput, match="http or https"):
        GitHubApp(app_id=1, private_key=pem(rsa_key()), api_url="localhost")
