"""Who may read what, on every route that names a repository."""

import re
from datetime import timedelta
from urllib.parse import urlencode

import pytest

from flakewarden.bot.ledger.export import export
from flakewarden.bot.server.app import build
from tests.stories.driver import RUNNER, TEST
from tests.stories.runner import Runner, propose_fix
from tests.stories.visiting import Visitor, with_sign_in

INSIDERS = {"maintainer": "admin", "author": "write", "reader": "read"}


@pytest.fixture
def url(stage):
    with with_sign_in(stage) as url:
        yield url


def signed_in(stage, url, login, back="/"):
    stage.hub.at_browser, visitor = login, Visitor(url)
    visitor.landed = visitor.get("/sign-in", next=back)
    return visitor


def ask_every_route(stage, visitor, name, **values):
    """Read off the router, so that a new route is covered as soon as it exists."""
    owner, repo = name.split("/")
    answers = {}
    for route in build(stage.service).router.routes():
        template = route.resource.canonical
        if "{repo}" in template and route.method != "HEAD":
            path = template.format(owner=owner, repo=repo, **values)
            body = None if route.method == "GET" else b"{}"
            answer = visitor.send(f"{path}?{urlencode({'name': TEST})}", body)
            answers[route.method, template] = answer
    return answers


def statuses(answers, method):
    return {answer.status for (verb, _), answer in answers.items() if verb == method}


def test_no_credential_of_one_repository_opens_any_route_of_another(begin, stage, url):
    ours = begin(RUNNER, private=True, collaborators=INSIDERS)
    theirs = begin(private=True, collaborators={"maintainer": "admin", "outsider": "admin"})
    ours.flake()
    propose_fix(ours)
    runner = Runner(ours).claim()
    values = {"job": runner.job, "digest": runner.finish()["attempt"]}
    their_run, own_token = theirs.start_ci(), ours.token()
    strangers = {
        "token": (Visitor(url, theirs.token()), {403}, {403}),
        "OIDC": (Visitor(url, their_run.oidc_token(stage.url)), {403}, {403}),
        "sign-in": (signed_in(stage, url, "outsider"), {404}, {401}),
        "nobody": (Visitor(url), {404}, {401}),
    }
    theirs.settle()
    ledger = stage.service.settings.store_url("ledger")
    before = list(export(ledger, ours.repo.name))

    for who, (visitor, reading, writing) in strangers.items():
        answers = ask_every_route(stage, visitor, ours.repo.name, **values)
        assert (statuses(answers, "GET"), statuses(answers, "POST")) == (reading, writing), who
        # Nor can they tell it from a repository that does not exist.
        absent = ask_every_route(stage, visitor, f"{ours.repo.owner}/none", **values)
        for route, answer in answers.items():
            assert answer.status == absent[route].status
            assert answer.body == re.sub(r"(/|%2F)none\b", r"\1shop", absent[route].body)
    # Their own repository's routes do not reach our records by id.
    through_theirs = ask_every_route(stage, strangers["OIDC"][0], theirs.repo.name, **values)
    by_id = [it for (_, path), it in through_theirs.items() if re.search("{job}|{digest}", path)]
    assert {answer.status for answer in by_id} <= {400, 404}
    assert not [it for it in through_theirs.values() if "41 == 42" in it.body]

    assert list(export(ledger, ours.repo.name)) == before
    reader = ask_every_route(stage, signed_in(stage, url, "reader"), ours.repo.name, **values)
    assert (statuses(reader, "GET"), statuses(reader, "POST")) == ({200}, {401})
    own = ask_every_route(stage, Visitor(url, own_token), ours.repo.name, **values)
    assert statuses(own, "GET") == {200}
    assert len(own) >= 16


def test_a_public_repository_is_read_by_all_until_it_is_made_private(story, stage):
    visitor, base = Visitor(stage.url), f"/{story.repo.name}"
    assert base in visitor.get("/").links
    assert visitor.get(base).headers["Cache-Control"] == "no-store"
    assert visitor.send(f"/api/v1/repos{base}/runs", b"{}").status == 401

    stage.hub.set_private(story.repo)
    story.settle()

    assert visitor.get(base).status == 404
    assert base not in visitor.get("/").links
    assert "needs FLAKEWARDEN_CLIENT_ID" in visitor.get("/sign-in").text


def is_open(story):
    visitor, base = Visitor(story.stage.url), f"/{story.name}"
    paths = (base, f"/api/v1/repos{base}/status")
    [answer] = {*(visitor.get(it).status == 200 for it in paths), base in visitor.get("/").links}
    return answer


@pytest.fixture
def public(story):
    """Its pages have just been read, so GitHub's word on it is fresh."""
    story.name = story.repo.name
    assert is_open(story)
    return story


def unheard(story):
    story.repo.private = True


SIGNS = {
    "the event": lambda story: story.hub.set_private(story.repo),
    "any payload": lambda story: unheard(story) or story.repo.commit("topic", {"a": "a"}),
    "a token": lambda story: unheard(story) or story.upload(story.start_ci()),
    "a suspension": lambda story: story.hub.suspend(story.repo),
    "a removal": lambda story: story.hub.uninstall(story.repo),
}


@pytest.mark.parametrize("sign", SIGNS)
def test_pages_close_at_the_first_sign_though_github_cannot_be_asked(public, stage, sign):
    with stage.hub.stalled(f"/repos/{public.name}|/installation/repositories"):
        SIGNS[sign](public)
        if sign == "a token":
            stage.hub.pending.clear()
        stage.hub.deliver()
        assert not is_open(public)


def test_an_answer_that_lags_its_event_does_not_open_them_again(public, stage):
    stage.hub.set_private(public.repo)
    public.repo.private = False
    public.settle()
    assert not is_open(public)


@pytest.mark.parametrize("cause", ["transfer", "outage"])
def test_pages_close_within_a_minute_when_nobody_can_tell(public, stage, cause):
    fault = stage.hub.fail(500, path=f"/repos/{public.name}$", times=99 * (cause == "outage"))
    if cause == "transfer":
        stage.hub.transfer(public.repo, "someone-else")
        public.repo.private = True
    stage.clock.now += timedelta(seconds=60)
    assert not is_open(public)

    fault.times = 0
    stage.clock.now += timedelta(seconds=5)
    assert is_open(public) == (cause == "outage")


def test_pages_open_when_a_repository_is_made_public(begin, stage):
    story = begin(private=True)
    story.name = story.repo.name
    story.flake()
    stage.hub.set_private(story.repo, False)
    story.settle()
    assert is_open(story)


def test_how_a_sign_in_ends(begin, stage, url):
    story = begin(private=True, collaborators=INSIDERS)
    hidden = begin(private=True, collaborators={"maintainer": "admin"})
    base = f"/{story.repo.name}"
    removed, revoked, aged, left = (
        signed_in(stage, url, login) for login in ("reader", "maintainer", "author", "author")
    )
    assert base in removed.landed.links
    assert f"/{hidden.repo.name}" not in removed.landed.links
    assert {one.get(base).status for one in (removed, revoked, aged, left)} == {200}

    del story.repo.collaborators["reader"]
    tokens = stage.hub.credentials.users
    for token in [token for token, login in tokens.items() if login == "maintainer"]:
        del tokens[token]
    left.post("/sign-out")
    stage.clock.now += timedelta(seconds=61)

    assert [one.get(base).status for one in (removed, revoked, left, aged)] == [404, 401, 404, 200]
    stage.clock.now += timedelta(hours=8)
    assert aged.get(base).status == 404


def test_a_name_that_has_passed_to_another_repository_opens_nothing(begin, stage, url):
    story = begin(private=True, collaborators=INSIDERS)
    name = story.repo.name
    stage.hub.rename(story.repo, "moved")  # of which the App has not heard yet
    stage.hub.create_repository(name, {"a": ""}, install=False)

    assert signed_in(stage, url, "outsider").get(f"/{name}").status == 404


def test_the_cookie_hides_the_token_and_cannot_be_altered(stage, url):
    visitor = signed_in(stage, url, "reader")
    [cookie] = visitor.cookies
    assert "reader Sign out" in visitor.landed.text
    assert cookie.has_nonstandard_attr("HttpOnly")
    assert cookie.get_nonstandard_attr("SameSite") == "Lax"
    assert not [token for token in stage.hub.credentials.users if token in cookie.value]

    for value in (cookie.value[:40] + cookie.value[40:].swapcase(), "é", "x"):
        cookie.value = value
        assert "Sign out" not in visitor.get("/").text


@pytest.mark.parametrize(
    "back", ["http://127.0.0.1:1/", "@127.0.0.1:1", "//127.0.0.1:1", "/\r\nX: y"]
)
def test_a_sign_in_leads_back_only_to_this_server(stage, url, back):
    assert signed_in(stage, url, "reader", back).landed.url.startswith(f"{url}/")


def test_a_sign_in_that_began_elsewhere_or_that_github_refuses(stage, url):
    code = stage.hub.credentials.issue_code(login="outsider", challenge=None)
    for query in ({"code": code}, {"code": code, "state": "theirs"}):
        assert Visitor(url).get("/signed-in", **query).status == 400

    with with_sign_in(stage, client_secret=stage.service.settings.webhook_secret) as wrong:
        refused = signed_in(stage, wrong, "reader").landed
    assert (refused.status, "incorrect_client_credentials" in refused.text) == (502, True)
