"""The operator's settings for notices, and `flakewarden notices test`."""

import pytest

from flakewarden.bot.server.receivers import read_receivers
from flakewarden.bot.settings import Settings
from flakewarden.checks.errors import BadInput
from tests.receiver import Inbox

ROUTE = '[[route]]\nurl = "json://127.0.0.1:1/hush"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            ROUTE + ROUTE.replace("json", "jsno"),
            "the url on line 4 of .* is no address that Apprise",
        ),
        ('[[route]]\nurl = ["json://127.0.0.1:1/hush"]', "line 2: 'url' should be one address"),
        ("[[route]]\nurl = json://127.0.0.1:1/hush", "line 2: this is not TOML"),
        (ROUTE.replace("[[route]]", "[route]"), "each receiver goes under"),
        ('route = ["json://127.0.0.1:1/hush"]', "each receiver goes under"),
        (ROUTE + 'owner = ["@a"]', "line 3: unknown key 'owner'; the nearest is 'owners'"),
        (ROUTE + 'owners = "@a"', "line 3: 'owners' should be a list"),
        (ROUTE + 'repositories = ["shop"]', 'line 3: .* like "acme/shop"'),
        (ROUTE + 'kinds = ["new"]', "line 3: an entry of 'kinds' should be 'red'"),
    ],
)
def test_a_faulty_file_is_refused_by_its_line_and_shows_no_address(tmp_path, text, cause):
    (file := tmp_path / "notices.toml").write_text(text)
    with pytest.raises(BadInput, match=cause) as refusal:
        read_receivers(Settings(notices_file=file))
    assert "hush" not in str(refusal.value)


def test_a_trial_says_which_receiver_failed(project):
    with Inbox() as up, Inbox() as down:
        down.status = 403
        (project.root / "routes.toml").write_bytes(
            f'\ufeff[[route]]\r\nurl = "{down.url("hush")}"\r\n'.encode()
        )
        env = {"FLAKEWARDEN_NOTICE_URL": up.url(), "FLAKEWARDEN_NOTICES_FILE": "routes.toml"}
        done = project.flakewarden("notices", "test", env=env | {"no_proxy": "127.0.0.1"})
    assert (done.returncode, done.stderr, up.titles()) == (1, "", ["A trial from Flakewarden"])
    assert done.stdout.splitlines() == [
        "Sent to address 1 of FLAKEWARDEN_NOTICE_URL.",
        "Could not send to the url on line 2 of routes.toml: it refused, or cannot be reached.",
    ]


@pytest.mark.parametrize("between", [" ", ",", ", ", "\n"])
def test_several_addresses_in_the_variable(between):
    urls = [f"json://127.0.0.1:1/{name}" for name in ("a,b", "c")]
    found = read_receivers(Settings(notice_url=between.join(urls)))
    assert [one.routes[0].url.get_secret_value() for one in found] == urls
