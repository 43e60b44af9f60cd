import base64
import json
import pprint
import textwrap
from urllib.parse import quote, quote_plus

import pytest

from flakewarden.checks.redaction import Redactor, credentials_in, unexplained_in
from flakewarden.checks.redaction.workflows import Workflows
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import sign

SECRET = 'c0rrect horse/"battery"+staple'
# Put together here, so that no scanner takes this file for a leak.
JWT = ".".join(["eyJ" + "a" * 20, "eyJ" + "b" * 30, "c-_" * 20])
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
KEY_LINES = ("Ab1+" * 16, "Cd2/" * 16)


def of_environment(environ):
    return Redactor(credentials_in(environ))


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN", "db_password", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "STRIPE_KEY"]
)
def test_a_credentials_value_is_redacted(name):
    assert of_environment({name: f"{SECRET}\n"}).redact(f"a {SECRET} b") == "a [redacted] b"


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
    assert of_environment({"TOKEN": SECRET}).redact(f"a {form} b") == "a [redacted] b"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_base64_is_found_at_any_offset(user):
    encoded = base64.b64encode(f"{user}:{SECRET}!".encode()).decode()
    before, after = of_environment({"TOKEN": SECRET}).redact(encoded).split("[redacted]")
    assert len(before) <= 6
    assert len(after) <= 4


def test_each_line_of_a_long_value_is_redacted():
    redactor = of_environment({"SIGNING_KEY": "{\r\n" + "\r\n".join(KEY_LINES) + "\r\n}"})
    text = "E  {\n" + "".join(f"E  {line}\n" for line in KEY_LINES)
    assert redactor.redact(text) == "E  {\nE  [redacted]\nE  [redacted]\n"


def test_a_password_inside_any_variables_url_is_redacted():
    redactor = of_environment({"DATABASE_URL": "postgres://app:s3cret-pw@db/app"})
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
        ("amqp://app:{}@queue:5672/jobs", "ab/cd+ef"),
        ("jdbc:postgresql://db/app?user=app&password={}&ssl=true", "plain"),
        ("Server=db;Pwd={};Database=app", "plain"),
        ("url: /blob?sv=2022&sig={} (Caused by", "a%2Bb"),
        ("url: /services/{} (Caused by", "T0000AAAA/B0000BBBB/" + "abcd" * 6),
        ("Authorization: Bearer {}\nHost: a", "abc.def"),
        ("{{'authorization': 'Basic {}'}}", "YTpi=="),
        ("Authorization: {}", "0123456789abcdef0123"),
    ],
)
def test_well_known_shapes_need_no_variable(context, secret):
    redactor = of_environment({})
    redacted = redactor.redact(context.format(secret))
    assert redacted == context.format("[redacted]")
    assert redactor.redact(redacted) == redacted


def test_secrets_inside_one_another_go_whole():
    redactor = of_environment({"A_SECRET": f"id-1 {JWT} salt-2", "B_SECRET": "a1" * 4 + "b2c3"})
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
        "SORT_KEY": "name",
        "MAX_TOKENS": "4096",
        "GITHUB_SHA": "3f9a1c7e5b2d8046" * 2 + "9a1c7e5b",
        "VIRTUAL_ENV": "/tmp/tmp3k9x2m7q1z8w/venv",
        "MAIN_CLASS": "com.shop.CheckoutServiceIntegrationTest",
    }
    text = (
        " ".join(value for value in environ.values() if "@" not in value)
        + " http://a:80/@me http://a:80?to=b@c Authorization: required, authorization failed"
        + " http://[::1]:80/a@b f'/reset?token={token}' connect(password=password) ...."
    )
    assert of_environment(environ).redact(text) == text


RANDOM = "q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Y"
ACCOUNT = {"type": "service_account", "private_key_id": "9f3c7a1e5b", "note": "pigeon ladder"}


@pytest.mark.parametrize(
    ("name", "value", "printed"),
    [
        ("ADMIN_PASSWORD", "correcthorse", "correcthorse"),
        ("DB_PASSWORD", "hunter2", "hunter2"),
        ("PIN_SECRET", "4821", "4821"),
        ("STRIPE_SK", "plain-looking-words", "plain-looking-words"),
        ("PAYMENTS", RANDOM, RANDOM),
        ("ALERTS", f"https://chat.test/hooks/{RANDOM}", RANDOM),
        ("ALERT_WEBHOOK_URL", "https://chat.test/hooks/plain/words", "/hooks/plain/words"),
        ("DATABASE", "postgres://app:12/ab@db/app", "12/ab"),
        ("DATABASE", "postgres://app:a%40b%2Fcd@db/app", "a@b/cd"),
        ("JDBC", "jdbc:postgresql://db/app?user=app&password=marmalade", "marmalade"),
        ("CONFIG", json.dumps({"db": {"password": "two words"}}), "two words"),
        ("BASIC_AUTH", "deploy:marmalade", "marmalade"),
    ],
)
def test_a_value_or_its_name_gives_a_secret_away(name, value, printed):
    assert of_environment({name: value}).redact(f"got '{printed}' back") == "got '[redacted]' back"


@pytest.mark.parametrize(
    ("secret", "text", "left"),
    [
        (json.dumps(ACCOUNT), "{'note': 'pigeon ladder'}", "{'note': '[redacted]'}"),
        (base64.b64encode(json.dumps(ACCOUNT).encode()).decode(), "id 9f3c7a1e5b", "id [redacted]"),
        ("https://chat.test/in/box?to=us", "url: /in/box?to=us (", "url: [redacted] ("),
        (RANDOM, f"'{RANDOM[:11]}' or '{RANDOM[9:20]}'", "'[redacted]' or '[redacted]'"),
        ("correct horse battery", "'correct ho...e battery'", "'[redacted]...[redacted]'"),
        ("correct horse battery", "expected 'correct hor…' to", "expected '[redacted]…' to"),
        ("correcthorse", "- \x1b[32mcorrect\x1b[7mhorse\x1b[27m", "- [redacted]"),
        ("a<b&c'd", "a&lt;b&amp;c&apos;d a<b&c''d", "[redacted] [redacted]"),
        ("pässword", r"b'p\xc3\xa4ssword' p\u00e4ssword", "b'[redacted]' [redacted]"),
        ("pässword", r"test_login[p\xe4ssword]", "test_login[[redacted]]"),
        (
            "MAILER=ochre-lynx\nSALT: 'sepia badger'",
            "ochre-lynx, sepia badger",
            "[redacted], [redacted]",
        ),
        ("one:bronzenewt,silverkrill", "bronzenewt silverkrill", "[redacted] [redacted]"),
        ("horse", r"horse, 'a\nhorse', horses", r"[redacted], 'a\n[redacted]', horses"),
    ],
)
def test_so_do_the_parts_that_a_library_prints(secret, text, left):
    assert Redactor([secret]).redact(text) == left


@pytest.mark.parametrize("width", [1, 30, 80])
@pytest.mark.parametrize("margin", ["", "E       ", "E   +  "])
def test_a_phrase_that_is_broken_over_lines(width, margin):
    phrase = "crimson ibex tapir dingo lemur okapi shrew walnut pepper garden window rocket"
    text = textwrap.indent(pprint.pformat({"phrase": phrase}, width=width), margin)
    assert "\n" in text
    assert Redactor([phrase]).redact(text) == f"{margin}{{'phrase': '[redacted]'}}"


def test_a_value_that_the_output_asks_to_have_masked():
    text = "::add-mask::marmalade\nlogin with marmalade"
    assert Redactor([]).redact(text) == "::add-mask::[redacted]\nlogin with [redacted]"


WORKFLOW = b"""
env:
  GREETING: &shared ${{ secrets.GREETING }}
jobs:
  test:
    env:
      AGAIN: *shared
      STORE: postgres://app:${{ secrets['STORE'] }}@${{ vars.HOST }}/app
      JOINED: ${{ secrets.A }}${{ vars.B }}
      CAN_DEPLOY: ${{ secrets.DEPLOY != '' }}
      FALLBACK: ${{ secrets.FALLBACK || 'offline' }}
      REGION: ${{ vars.REGION }}
      FROM_VAULT: ${{ steps.vault.outputs.value }}
    steps:
      - run: echo "LATER=${{ secrets.LATER }}" >> "$GITHUB_ENV"
      - run: |
          cat > settings.ini <<END
          user = ${{ github.actor }}
          word = ${{ secrets.IN_A_FILE }}
          END
      - env: {KEY: "${{ secrets.KEY }}"}
        run: |
          printf '%s' "$KEY" > conf.yml
          mkdir -p ~/.cloud && echo "${KEY}" | base64 -d >> ~/.cloud/key
          printenv KEY | tee "${{ runner.temp }}/key"; echo done
          echo "$REGION" > region.txt
          curl -H "Authorization: $KEY" "$HOST" > fixtures.json
  lint:
    env: {GREETING: hello}
"""


@pytest.mark.parametrize(
    ("name", "value", "secrets"),
    [
        ("GREETING", "howdy", ["howdy"]),
        ("GREETING", "hello", []),
        ("AGAIN", "howdy", ["howdy"]),
        ("STORE", "postgres://app:test@db.internal/app", ["test"]),
        ("STORE", "changed since", ["changed since"]),
        ("JOINED", "onetwo", ["onetwo"]),
        ("CAN_DEPLOY", "true", []),
        ("FALLBACK", "offline", []),
        ("REGION", "north", []),
        ("LATER", "howdy", ["howdy"]),
    ],
)
def test_the_workflow_says_which_variables_hold_a_secret(name, value, secrets):
    assert {*Workflows([WORKFLOW, b"not: [yaml"]).secrets_in({name: value}, [])} == {*secrets}


def test_a_secret_that_a_step_wrote_to_a_file_is_read_from_its_script():
    script = "cat > settings.ini <<END\r\nuser = someone\r\nword = two\r\nlines\r\nEND\r\n"
    assert list(Workflows([WORKFLOW]).secrets_in({}, ["make test", script])) == ["two\nlines"]


def test_the_files_to_which_a_step_writes_a_secret_of_its_own():
    written = Workflows([WORKFLOW]).written_files() - {"$GITHUB_ENV"}
    assert written == {"conf.yml", "~/.cloud/key", "${RUNNER_TEMP}/key"}


def test_what_tools_export_and_a_copy_of_a_plain_variable_stay_readable():
    environ = {
        "PYTHONHASHSEED": "3141592653",
        "TOXENV": "py311-django42",
        "INTERPRETER": "3.11.7",
        "PGHOST": "localhost",
        "REGION": "northern",
        "COPIED": "northern",
    }
    assert list(unexplained_in(environ, Workflows([WORKFLOW]).plain())) == []


def test_a_value_of_unknown_origin_is_masked_unless_the_repository_holds_it():
    environ = {"FROM_VAULT": "marmalade", "MODE": "staging", "REGION": "northern", "USER": "runner"}
    doubtful = unexplained_in(environ, Workflows([WORKFLOW]).plain())
    redactor = Redactor([], doubtful, is_public=lambda value: value == "staging")
    assert redactor.redact(" ".join(environ.values())) == "[redacted] staging northern runner"


def test_a_secret_that_is_a_word_of_the_tests_name_leaves_its_signature_alone():
    file, said = "tests/test_postgres.py", "OSError: refused"
    text = f"    def test_postgres_up():\n>       ping()\nE       {said}\n\n{file}:2: OSError"
    failure = Failure(test=f"{file}::test_postgres_up", file=file, message=said, text=text)
    redactor = Redactor(["postgres"], is_public=lambda value: True)
    assert redactor.redact_failure(failure) == failure
    assert sign(failure).location == "OSError in test_postgres_up"
    assert redactor.redact("user postgres") == "user [redacted]"
