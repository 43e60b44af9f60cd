"""Where the settings come from, and what follows from them. Nothing here opens a connection."""

import re
from pathlib import Path

import pytest

from flakewarden.bot.cli.commands.serve import serve
from flakewarden.bot.server.setup import _Setup
from flakewarden.bot.settings import Settings
from flakewarden.checks.errors import BadInput

DOT_COM = (
    "https://api.github.com",
    "https://github.com",
    "https://token.actions.githubusercontent.com",
)
SERVER = ("https://git.test/api/v3", "https://git.test", "https://git.test/_services/token")
RESIDENT = ("https://api.a.ghe.com", "https://a.ghe.com", "https://token.actions.a.ghe.com")
KEY = "-----BEGIN RSA PRIVATE KEY-----\nab+/\ncd==\n-----END RSA PRIVATE KEY-----"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def with_environment(**values):
        for name, value in values.items():
            monkeypatch.setenv(f"FLAKEWARDEN_{name.upper()}", value)
        return Settings.load()

    return with_environment


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("", DOT_COM),
        ("https://GitHub.com/", DOT_COM),
        ("https://git.test/api/v3/", SERVER),
        (" https://git.test ", SERVER),
        ("https://api.a.ghe.com", RESIDENT),
        ("https://a.ghe.com", RESIDENT),
    ],
)
def test_githubs_other_addresses_follow_from_one(load, typed, expected):
    settings = load(github_api_url=typed)

    assert (settings.github_api_url, settings.github_web_url, settings.oidc_issuer) == expected


def test_an_address_that_is_set_stays(load):
    settings = load(
        github_api_url=SERVER[0], github_web_url="https://w.test/", oidc_issuer="https://i.test"
    )

    assert (settings.github_web_url, settings.oidc_issuer) == ("https://w.test", "https://i.test")


@pytest.mark.parametrize(
    "typed", ["flakes.test", "https://a b", "https://a:x", "https://u:p@a.test"]
)
def test_an_address_that_is_none_is_named(load, typed):
    with pytest.raises(BadInput, match=r"^FLAKEWARDEN_PUBLIC_URL: should be a"):
        load(public_url=typed)


def test_stored_credentials_yield_to_the_operators_and_never_mix_with_another_apps(load, tmp_path):
    (tmp_path / ".env").write_text("\ufeffFLAKEWARDEN_DATA_DIR=data\r\n", "utf-8")
    (tmp_path / "data").mkdir()
    load().store(
        {"app_id": "1", "private_key": KEY, "client_id": "a", "public_url": "https://a.test"}
    )

    assert (load().key(), load().public_url) == (KEY, "https://a.test")
    assert (load(public_url="https://b.test").public_url, load().app_id) == ("https://b.test", "1")
    assert load(webhook_secret="new").key() == KEY
    (tmp_path / "new.pem").write_text("rotated")
    assert load(private_key_file="new.pem").key() == "rotated"
    assert load(app_id="2").client_id == ""


def test_some_credentials_are_no_invitation_to_register_another_app(load):
    load(app_id="1", github_api_url="http://127.0.0.1:1", oidc_issuer="http://127.0.0.1:1")

    with pytest.raises(BadInput, match="set FLAKEWARDEN_PRIVATE_KEY_FILE, FLAKEWARDEN_WEBHOOK_"):
        serve(["--port=0"])


def test_the_set_up_page_refuses_an_address_that_github_cannot_reach(load):
    setup = _Setup(load(github_api_url=SERVER[0]))

    assert setup._reachable("https://flakes.test/") == "https://flakes.test"
    for address in ("http://localhost:8000", "http://127.0.0.1", "http://[::1]:8000"):
        with pytest.raises(BadInput, match="GitHub cannot reach"):
            setup._reachable(address)


def test_the_docs_list_every_setting():
    text = (Path(__file__).parents[2] / "docs" / "setup.md").read_text("utf-8")

    listed = re.findall(r"^\| `([A-Z_]+)` \|", text.partition("## Server settings")[2], re.M)

    assert sorted(listed) == sorted(name.upper() for name in Settings.model_fields)
