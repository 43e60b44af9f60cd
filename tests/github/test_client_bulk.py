"""What the client fetches by git, held to what git itself says of the same repository."""

import base64
import random
from dataclasses import replace

import pytest
from yarl import URL

from flakewarden.bot.demo.standin.objects import EXECUTABLE, SUBMODULE, Entry
from flakewarden.bot.github import GitHubApp, blobs, packs, trees
from flakewarden.bot.github.api import Connection
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.ports.github import Unavailable
from tests.github.scripted import Scripted, reply

FETCH = "git-upload-pack"
NOWHERE = "1" * 40


@pytest.fixture
def app(hub, monkeypatch):
    monkeypatch.setattr("flakewarden.bot.github.app._OBJECT_BYTES", 8_000)  # a few objects
    options = {"app_id": hub.app_id, "private_key": hub.private_key, "wait": lambda _: None}
    with GitHubApp(api_url=hub.url, **options) as app:
        yield app


@pytest.fixture
def remote(hub, app, repo):
    return reader(hub, app, repo)


def reader(hub, app, repo):
    remote = app.remote(app.find(repo.name))
    hub.requests.clear()
    return remote


def parts(count, version):
    return {f"parts/{n}/deep/it.py": f"{n} {version}" for n in range(count)}


def changed(repo, count):
    return repo.commit("main", parts(count, 1)), repo.commit("main", parts(count, 2))


def stored(repo, contents):
    return {repo.store.add_blob(content): content for content in contents}


def calls(hub, part):
    return sum(part in request.path for request in hub.requests)


def step(repo, *parents, author="author", committer=None):
    tree = repo.store.commits[repo.sha("main")].tree
    return repo.write_commit(tree, list(parents), "Step\n\nFlake-x: é", author, committer)


def test_a_wide_change_is_what_git_says_for_a_few_calls(hub, repo, remote):
    # The last is a tree that is wanted both on its own, and inside another.
    old = {"parts/0/was-file": "1", "parts/1/gone/a/b": "2", "parts/2/x/deep/it.py": "3 1"}
    before = repo.commit("main", parts(30, 1) | old | {"parts/7/run": "run"})
    new = {"parts/0/was-file/é": "1", "parts/4/new/a/b": b"\xff"}
    files = repo.store.files(repo.commit("main", parts(30, 2) | dict.fromkeys(old) | new))
    files["parts/7/run"] = Entry(EXECUTABLE, files["parts/7/run"].id)
    files["parts/8/module"] = Entry(SUBMODULE, NOWHERE)
    after = repo.write_commit(repo.store.add_tree(files), [before], "Rework", "author")
    expected = Checkout(repo.store.folder).changes(before, after)
    assert list(remote.changes(before, after)) == sorted(expected, key=lambda it: it.path)
    assert calls(hub, "/git/trees/") == 4
    assert len(hub.fetches) <= 5


def test_a_listing_that_github_cuts_short_is_fetched(hub, repo, remote):
    hub.tree_limit = 40
    tip = repo.commit("main", parts(30, 1))
    assert remote.files(tip, "") == Checkout(repo.store.folder).files(tip, "")
    assert calls(hub, "/git/trees/") <= 5


def test_folders_too_large_for_one_pack_come_in_several(hub, repo, remote, monkeypatch):
    monkeypatch.setattr(packs, "MAX_PACK_BYTES", 2_000)
    assert len(remote.changes(*changed(repo, 30))) == 30
    assert calls(hub, "/git/trees/") == 4


def test_a_few_blobs_stay_with_rest(hub, repo, remote):
    contents = stored(repo, (b"%d" % n for n in range(packs.FEW)))
    remote.expect(contents)
    assert {blob: remote.blob(blob) for blob in contents} == contents
    assert hub.fetches == []


def test_expected_blobs_come_in_batches_in_whatever_order_they_are_read(
    hub, repo, app, monkeypatch
):
    monkeypatch.setattr(blobs, "BATCH", 25)
    remote = reader(hub, app, repo)
    contents = stored(repo, [b"", *(bytes([n]) * 900 for n in range(1, 100))])
    remote.expect([None, *contents])
    ids = [*contents]
    back_and_forth = [blob for pair in zip(ids[:50], ids[50:], strict=True) for blob in pair]
    assert {blob: remote.blob(blob) for blob in back_and_forth} == contents
    assert (len(hub.fetches), hub.requests) == (4, [])


def test_blobs_that_outgrow_their_room_are_not_fetched_over_and_over(hub, repo, app, monkeypatch):
    monkeypatch.setattr(blobs, "_AHEAD_BYTES", 100_000)
    remote = reader(hub, app, repo)
    noise = random.Random(1).randbytes
    contents = stored(repo, (noise(4_000) for _ in range(100)))
    remote.expect(contents)
    assert {blob: remote.blob(blob) for blob in contents} == contents
    assert hub.requests == []
    assert len(hub.fetches) < 12
    assert sum(hub.fetches) < 3 * 100 * 4_000


def test_only_a_blob_too_large_for_a_pack_costs_a_call(hub, repo, remote, monkeypatch):
    monkeypatch.setattr(packs, "MAX_PACK_BYTES", 10_000)
    noise = random.Random(1).randbytes
    contents = stored(repo, (noise(20_000 if n == 3 else 10) for n in range(30)))
    remote.expect(contents)
    assert {blob: remote.blob(blob) for blob in contents} == contents
    assert calls(hub, "/git/blobs/") == 1


@pytest.mark.parametrize("status", [422, 500, None])
def test_ancestry_needs_no_diff(hub, repo, remote, status):
    hub.fail(status, path=r"/compare/|/commits/\w+$", times=1000)
    fork = repo.sha("main")
    base = step(repo, fork)
    first = step(repo, fork, author="stranger@example.test", committer="maintainer")
    merge = step(repo, first, base)
    head = step(repo, merge, author="renovate[bot]")
    assert remote.merge_base(step(repo, base), head) == base
    listed = remote.commits(base, head)
    assert [(it.id, it.author, it.committer) for it in listed] == [
        (first, None, "maintainer"),
        (merge, "author", "author"),
        (head, "renovate[bot]", "renovate[bot]"),
    ]
    assert listed[1] == remote._fetch_commit(merge)
    for ask in (remote.merge_base, remote.commits):
        for pair in ((NOWHERE, head), (head, NOWHERE)):
            with pytest.raises(UnknownCommit):
                ask(*pair)


def test_merge_bases_of_a_tangled_history_are_gits(hub, repo, remote):
    hub.fail(422, path="/compare/", times=1000)
    chance, made = random.Random(3), [step(repo), repo.sha("main")]
    for _ in range(30):
        made.append(step(repo, *chance.sample(made[-6:], chance.choice([1, 2]))))
    git = Checkout(repo.store.folder).git
    for one, other in (chance.sample(made[10:], 2) for _ in range(15)):
        assert remote.merge_base(one, other) in git("merge-base", "--all", one, other).split()
    assert remote.merge_base(*made[:2]) is None


def test_a_404_that_gives_no_reason_is_not_taken_for_unrelated(hub, repo, remote):
    hub.fail(404, path="/compare/", message="Not Found")
    tip = repo.sha("main")
    assert remote.merge_base(tip, step(repo, tip)) == tip


def test_an_unrelated_head_has_all_of_its_commits(repo, remote):
    head = step(repo, root := step(repo))
    assert [it.id for it in remote.commits(repo.sha("main"), head)] == [root, head]


@pytest.mark.parametrize(("git_is_down", "most_calls"), [(False, 5), (True, 7)])
def test_many_commits(hub, repo, remote, git_is_down, most_calls):
    hub.fail(403, path=FETCH, times=int(git_is_down))
    made = [repo.sha("main")]
    for number in range(610):
        hub.clock.now = hub.clock.now.replace(minute=number // 60, second=number % 60)
        made.append(step(repo, made[-1], author="author" if number else "first"))
    hub.on_request.clear()  # to hold so many to GitHub's description takes seconds
    listed = remote.commits(made[0], made[-1])
    assert [it.id for it in listed] == made[1:]
    assert [it.author for it in listed] == ["first", *["author"] * 609]
    assert len(hub.requests) == most_calls


@pytest.mark.parametrize("status", [404, 422, 500, None, 200])
def test_a_failing_fetch_is_an_outage_and_spends_no_calls(hub, repo, remote, status, monkeypatch):
    for module in (blobs, trees):
        monkeypatch.setattr(module, "SOME", 25)
    hub.fail(status, path=FETCH, times=1000)
    hub.diff_limit = 10
    before, after = changed(repo, 30)
    ids = [entry.id for entry in repo.store.files(after).values()]
    remote.expect(ids)
    for ask in (remote.changes, remote.merge_base, remote.commits, lambda *_: remote.blob(ids[0])):
        with pytest.raises(Unavailable, match="git"):
            ask(before, after)
    assert calls(hub, "/git/") == 4


def test_a_middling_change_does_without_git(hub, repo, remote):
    hub.fail(None, path=FETCH, times=1000)
    changes = remote.changes(*changed(repo, 21))
    remote.expect(change.after for change in changes)
    read = {change.path: remote.blob(change.after).decode() for change in changes}
    assert read == parts(21, 2)
    assert len(hub.fetches) == 3  # the tries of one


def test_a_damaged_pack_is_an_outage(hub, repo, remote, monkeypatch):
    hub.fail(422, path="/compare/", times=1000)
    head, fetch = step(repo, tip := repo.sha("main")), remote._api.fetch
    for damage in (lambda it: it[:-40], lambda it: it[:50] + b"x" + it[51:], lambda it: b""):
        monkeypatch.setattr(remote._api, "fetch", lambda *given, to=damage: to(fetch(*given)))
        with pytest.raises(Unavailable, match="no whole pack"):
            remote.commits(tip, head)


def test_a_limit_on_fetches_holds_back_only_those(hub, repo, app, remote):
    hub.fail(429, path=FETCH, headers={"Retry-After": "30"})
    hub.fail(422, path="/compare/", times=1000)
    head = step(repo, tip := repo.sha("main"))
    for each in (remote, app.remote(remote.describe())):
        with pytest.raises(Unavailable) as raised:
            each.merge_base(tip, head)
        assert raised.value.retry_after > 0
    assert len(hub.fetches) == 1


def test_the_token_follows_no_redirect_to_another_host(hub, repo, app, remote):
    hub.fail(422, path="/compare/", times=1000)
    with Scripted() as other:
        other.on("POST /elsewhere", reply(200))
        hub.fail(307, path=FETCH, headers={"Location": f"{other.url}/elsewhere"})
        with pytest.raises(Unavailable, match="will not follow") as raised:
            remote.merge_base(tip := repo.sha("main"), step(repo, tip))
    assert other.seen == []
    for token in hub.credentials.grants:
        password = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        assert token not in str(raised.value)
        assert password not in str(raised.value)


def test_another_installations_repository_cannot_be_fetched(hub, repo, app, remote):
    theirs = hub.create_repository("rival/shop")
    contents = stored(theirs, (b"%d" % n for n in range(packs.SOME + 1)))
    ours = app.remote(replace(remote.describe(), id=theirs.id, name=theirs.name))
    ours.expect(contents)
    with pytest.raises(Unavailable, match="404"):
        ours.blob(next(iter(contents)))


def test_enterprise_server_is_fetched_from_outside_its_api(hub, repo):
    hub.fail(422, path="/compare/")
    options = {"app_id": hub.app_id, "private_key": hub.private_key}
    with GitHubApp(api_url=f"{hub.url}/api/v3/", **options) as app:
        tip = repo.sha("main")
        assert app.remote(app.find(repo.name)).merge_base(tip, step(repo, tip)) == tip


@pytest.mark.parametrize(
    ("api", "host"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://git.acme.test:8443/api/v3", "https://git.acme.test:8443"),
    ],
)
def test_gits_host_follows_from_the_apis(api, host):
    assert Connection(URL(api), None, None, None, None).git_host == URL(host)
