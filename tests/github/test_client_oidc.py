import time

import jwt
import pytest
from jwt.algorithms import RSAAlgorithm

from flakewarden.bot.github.oidc import ActionsToken, Verifier
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.github import Unavailable
from tests.github.scripted import DROP, Clock, Scripted, reply, rsa_key


def published(*names):
    keys = [RSAAlgorithm.to_jwk(rsa_key(n).public_key(), as_dict=True) | {"kid": n} for n in names]
    return reply(200, {"keys": keys})


@pytest.fixture
def issuer():
    with Scripted() as server:
        discovery = reply(200, {"jwks_uri": f"{server.url}/keys"})
        server.on("GET /.well-known/openid-configuration", discovery)
        server.on("GET /keys", published("app"))
        yield server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def verify(issuer, clock):
    return Verifier(issuer=f"{issuer.url}/", audience="ours", clock=clock).verify


@pytest.fixture
def token(issuer):
    def token(kid="app", key=None, algorithm="RS256", **changes):
        claims = {
            "iss": issuer.url,
            "aud": "ours",
            "exp": int(time.time()) + 300,
            "repository_id": "7",
            "repository": "acme/shop",
            "run_id": "12",
            "run_attempt": "2",
            "event_name": "push",
            "ref": "refs/heads/a@b",
            "sha": "abc",
            "workflow_ref": "acme/shop/.github/workflows/ci.yml@refs/heads/a@b",
            "runner_environment": "self-hosted",
        }
        given = {name: value for name, value in (claims | changes).items() if value is not None}
        return jwt.encode(given, key or rsa_key(kid), algorithm, {"kid": kid})

    return token


def test_claims_are_read_and_keys_are_fetched_once(issuer, verify, token):
    expected = ActionsToken(
        repository_id=7,
        repository="acme/shop",
        run_id=12,
        run_attempt=2,
        event_name="push",
        ref="refs/heads/a@b",
        sha="abc",
        workflow=".github/workflows/ci.yml",
    )
    assert verify(token()) == verify(token()) == expected
    assert len(issuer.seen) == 2


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"aud": "theirs"}, "audience is 'theirs', but this App's is 'ours'"),
        ({"aud": None}, "aud"),
        ({"exp": 1}, "expired"),
        ({"exp": None}, "exp"),
        ({"run_id": None}, "no 'run_id' claim"),
        ({"repository_id": "x"}, "not a number"),
        ({"algorithm": "HS256", "key": "k" * 32}, "alg"),
    ],
)
def test_a_refusal_names_its_cause(verify, token, changes, cause):
    with pytest.raises(BadInput, match=cause):
        verify(token(**changes))


def test_another_keys_signature_is_refused(verify, token):
    with pytest.raises(BadInput, match="Signature"):
        verify(token(key=rsa_key("next")))


@pytest.mark.parametrize("text", ["", "a.b.c", "é\udc80"])
def test_what_is_no_jwt_is_refused(verify, text):
    with pytest.raises(BadInput, match="not a JWT"):
        verify(text)


def test_the_issuer_named_in_a_token_is_never_contacted(issuer, verify, token):
    with pytest.raises(BadInput, match=r"/other', but this App trusts"):
        verify(token(iss=f"{issuer.url}/other"))
    assert issuer.seen == []


def test_unknown_keys_refresh_at_a_bounded_rate(issuer, verify, token, clock):
    issuer.on("GET /keys", published("app"), published("next"))
    for _ in range(3):
        with pytest.raises(BadInput, match="key 'next'"):
            verify(token("next"))
    assert len(issuer.calls("/keys")) == 1
    clock.now += 30
    assert verify(token("next")).run_id == 12


def test_a_withdrawn_key_stops_working(issuer, verify, token, clock):
    issuer.on("GET /keys", published("app"), published("next"))
    verify(token())
    clock.now += 3600
    with pytest.raises(BadInput, match="key 'app'"):
        verify(token())


@pytest.mark.parametrize("fault", [DROP, reply(503), reply(200, b"<html>"), reply(200, [])])
def test_an_outage_is_not_the_tokens_fault(issuer, verify, token, clock, fault):
    issuer.on("GET /keys", fault)
    with pytest.raises(Unavailable, match=issuer.url):
        verify(token())
    for pause, answer in [(30, published("app")), (3600, fault)]:
        issuer.on("GET /keys", answer)
        clock.now += pause
        assert verify(token()).run_id == 12
