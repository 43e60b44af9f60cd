import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from checks.redaction import Redactor

SECRET = 'c0rrect horse/"battery"+staple'
# Put together here, so that no scanner takes this file for a leak.
JWT = ".".join(["eyJ" + "a" * 20, "eyJ" + "b" * 30, "c-_" * 20])
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEY_LINES = ("Ab1+" * 16, "Cd2/" * 16)


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN", "db_password", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "STRIPE_KEY"]
)
def test_a_credentials_value_is_redacted(name):
    assert Redactor({name: f"{SECRET}\n"}).redact(f"a {SECRET} b") == "a [redacted] b"


@pytest.mark.parametrize(
    "form",
    [
        quote(SECRET, safe=""),
        quote_plus(SECRET),
        json.dumps(SECRET)[1:-1],
        base64.b64encode(SECRET.encode()).decode(),
    ],
)
def test_so_are_its_encoded_forms(form):
    assert Redactor({"TOKEN": SECRET}).redact(f"a {form} b") == "a [redacted] b"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_base64_is_found_at_any_offset(user):
    encoded = base64.b64encode(f"{user}:{SECRET}!".encode()).decode()
    before, after = Redactor({"TOKEN": SECRET}).redact(encoded).split("[redacted]")
    assert len(before) <= 6
    assert len(after) <= 4


def test_each_line_of_a_long_value_is_redacted():
    redactor = Redactor({"SIGNING_KEY": "{\r\n" + "\r\n".join(KEY_LINES) + "\r\n}"})
    text = "E  {\n" + "".join(f"E  {line}\n" for line in KEY_LINES)
    assert redactor.redact(text) == "E  {\nE  [redacted]\nE  [redacted]\n"


def test_a_password_inside_any_variables_url_is_redacted():
    redactor = Redactor({"DATABASE_URL": "postgres://app:s3cret-pw@db/app"})
    assert redactor.redact("app at db refused s3cret-pw") == "app at db refused [redacted]"


@pytest.mark.parametrize(
    ("context", "secret"),
    [
        ("token {}.", "ghp_" + "a1" * 18),
        ("token {} ends", "ghs_12345_" + JWT),
        ("'{}'", "github_pat_" + "A1_" * 20),
        ("x={}", "fwt_" + "a-B_" * 10),
        ("jwt {} ends", JWT),
        ("id {}", "AKIA" + "A1" * 8),
        ("a {} b", "\n".join([BEGIN, *KEY_LINES, END])),
        ("a '{}' b", "\\n".join([BEGIN, *KEY_LINES, END])),
        ("a\nE  {}", "\nE  ".join([BEGIN, *KEY_LINES, END])),
        ("a {}\nthen words", "\n".join([BEGIN, *KEY_LINES])),
        ("https://user:{}@host/a@b", "p@ss"),
        ("redis://:{}@host", "pw"),
        ("Authorization: Bearer {}\nHost: a", "abc.def"),
        ("{{'authorization': 'Basic {}'}}", "YTpi=="),
        ("Authorization: {}", "0123456789abcdef0123"),
    ],
)
def test_well_known_shapes_need_no_variable(context, secret):
    redactor = Redactor({})
    redacted = redactor.redact(context.format(secret))
    assert redacted == context.format("[redacted]")
    assert redactor.redact(redacted) == redacted


def test_secrets_inside_one_another_go_whole():
    redactor = Redactor({"A_SECRET": f"id-1 {JWT} salt-2", "B_SECRET": "a1" * 4 + "b2c3"})
    text = f"id-1 {JWT} salt-2, ghp_{'a1' * 9}b2c3{'d' * 9}"
    assert redactor.redact(text) == "[redacted], [redacted]"


def test_ordinary_text_is_left_alone():
    environ = {
        "POSTGRES_PASSWORD": "postgres",
        "API_KEY": "test",
        "TOKEN": "",
        "SECRET": "00000000",
        "TOKENIZERS_MODEL": "bert-base-1",
        "PWD": "/home/ci/shop",
        "OLDPWD": "/home/ci/shop",
        "SSH_AUTH_SOCK": "/run/agent.1",
        "GIT_AUTHOR_NAME": "Some Author",
        "GOOGLE_APPLICATION_CREDENTIALS_FILE": "/etc/shop.json",
        "DATABASE_URL": "postgres://postgres:postgres@db/test",
    }
    text = (
        " ".join(value for value in environ.values() if "@" not in value)
        + " http://a:80/@me http://a:80?to=b@c Authorization: required, authorization failed"
    )
    assert Redactor(environ).redact(text) == text
