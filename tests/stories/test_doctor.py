"""`flakewarden doctor`, against a stand-in of its own whose registration the tests spoil."""

import json

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli.main import cli
from flakewarden.bot.demo.stage import Clock, settings_for, stand_in
from flakewarden.bot.demo.standin.webhooks import Delivery, Try
from flakewarden.bot.shipped import shipped_workflow
from flakewarden.checks.errors import BadInput
from tests import own_steps
from tests.github import openapi
from tests.stories.driver import LEASES, POLICY

URL = "http://127.0.0.1:1"  # only ever compared
TESTS, RUNNER = ".github/workflows/tests.yml", ".github/workflows/flakewarden.yml"
SOUND = {
    TESTS: shipped_workflow("tests.yml", "acme/tools/deploy/action@v1"),
    RUNNER: shipped_workflow("flakewarden.yml", "acme/tools/deploy/action@v1"),
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with stand_in(tmp_path / "github", Clock()) as hub:
        openapi.watch(hub)
        hub.webhook_url = f"{URL}/webhook"
        sign_in = {"client_id": hub.client_id, "client_secret": "unused"}
        for name, value in (settings_for(hub, URL, tmp_path / "data") | sign_in).items():
            monkeypatch.setenv(f"FLAKEWARDEN_{name.upper()}", value)
        yield hub


@pytest.fixture
def checkout(project, monkeypatch):
    """Gives the exit code and the codes of what `doctor` faults in these files, with no App."""
    monkeypatch.chdir(project.root)

    def examine(files):
        for path, text in (SOUND | files).items():
            if text is not None:
                (project.root / path).parent.mkdir(parents=True, exist_ok=True)
                (project.root / path).write_bytes(text.encode())
        code, found = faults()
        assert found[0]["code"] == "no-credentials"
        return code, [one["code"] for one in found[1:]]

    return examine


def doctor(*arguments):
    return CliRunner().invoke(cli, ["doctor", *arguments], catch_exceptions=False)


def faults(*arguments):
    done = doctor("--json", *arguments)
    said = json.loads(done.stdout)
    assert said["ok"] == (done.exit_code == 0)
    return done.exit_code, [one for one in said["findings"] if one["level"] != "ok"]


def test_a_sound_installation(hub):
    hub.create_repository("acme/shop", SOUND)

    done = doctor()

    assert done.exit_code == 0
    assert "acme/shop\n  ok       The policy loads, and enforces the check.\n" in done.stdout
    assert done.stdout.endswith("\n0 problems, 0 warnings.\n")


def test_an_app_without_merge_queues_is_named_with_the_consequence(hub):
    hub.create_repository("acme/shop", SOUND)
    del hub.permissions["merge_queues"]

    done = doctor()

    assert done.exit_code == 1
    assert (
        "  problem  The App lacks `merge_queues: read`, so no merge_group event arrives: a queued "
        "pull request gets no check and waits until the merge queue ejects it.\n"
        f"           Grant it at {hub.url}/settings/apps/flakewarden/permissions."
    ) in done.stdout
    assert done.stdout.endswith("\n1 problem, 0 warnings.\n")


def test_every_permission_and_event_has_its_own_consequence(hub):
    hub.create_repository("acme/shop", SOUND)
    wanted = len(hub.permissions) + len(hub.events)
    hub.permissions, hub.events = {}, []

    _, found = faults()

    missing = [one["message"] for one in found if one["code"].endswith("-missing")]
    assert len(missing) == wanted
    assert not [message for message in missing if "app.yml" in message]
    assert (found[-1]["subject"], found[-1]["code"]) == ("acme/shop", "unreadable")


def test_too_little_is_a_problem_and_too_much_a_warning(hub):
    hub.create_repository("acme/shop", SOUND)
    hub.permissions |= {"merge_queues": "write", "members": "read"}
    hub.events.remove("check_run")  # comes with the permission
    assert [(one["level"], one["code"]) for one in faults()[1]] == [
        ("warning", "permission-unused")
    ]
    assert faults()[0] == 0

    hub.permissions["checks"] = "read"

    assert "lacks `checks: write`" in faults()[1][0]["message"]


def test_installations_that_lag_or_are_suspended(hub):
    hub.create_repository("acme/shop", SOUND)
    hub.create_repository("late/shop", SOUND)
    hub.suspend(hub.create_repository("idle/shop", SOUND))
    accepted = {name: it for name, it in hub.permissions.items() if name != "merge_queues"}
    hub.installations["late"].accepted = accepted

    code, (late, idle) = faults()

    assert (code, late["subject"], idle["code"]) == (1, "Its installation on late", "suspended")
    assert "not accepted `merge_queues: read`, so no merge_group event" in late["message"]
    assert faults("acme/shop") == (0, [])


@pytest.mark.parametrize(
    ("address", "code"), [(f"{URL}/old", "webhook-elsewhere"), (None, "webhook-missing")]
)
def test_the_webhook_address(hub, address, code):
    hub.create_repository("acme/shop", SOUND)
    hub.webhook_url = address

    exit_code, [found] = faults()

    assert (exit_code, found["code"]) == (1, code)
    assert f"{URL}/webhook" in found["message"] + found["mend"]


@pytest.mark.parametrize(
    ("status", "codes"),
    [
        (202, []),
        (401, ["delivery-unsigned"]),
        (502, ["delivery-failed"]),
        (None, ["delivery-failed"]),
    ],
)
def test_what_became_of_the_latest_webhook(hub, status, codes):
    hub.create_repository("acme/shop", SOUND)
    sent = [(hub.pending[0], 500), (hub.pending[0], status), (Delivery("ping", {}), 503)]
    hub.tries += [Try(n, one, hub.clock(), answer, False) for n, (one, answer) in enumerate(sent)]

    assert [one["code"] for one in faults()[1]] == codes


def test_where_the_app_is_not_installed(hub):
    assert [one["code"] for one in faults()[1]] == ["not-installed"]
    hub.create_repository("acme/shop", {})
    hub.create_repository("acme/other", SOUND, install=False)

    _, found = faults("acme/other", "acme/shop")

    assert [(one["subject"], one["code"]) for one in found] == [
        ("acme/other", "not-installed"),
        ("acme/shop", "runner-missing"),
        ("acme/shop", "nothing-reports"),
    ]


def test_credentials_that_github_refuses(hub):
    hub.fail(404, path="/app$", message="Integration not found")

    code, [found] = faults()

    assert (code, found["code"]) == (1, "credentials")


def test_a_wrong_call(hub, monkeypatch):
    with pytest.raises(BadInput, match="OWNER/REPO, not 'shop'"):
        doctor("shop")
    monkeypatch.delenv("FLAKEWARDEN_APP_ID")
    with pytest.raises(BadInput, match="set FLAKEWARDEN_APP_ID"):
        doctor()


def test_with_neither_an_app_nor_a_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=r"no App credentials here .* and no checkout"):
        doctor()


def edited(path, old, new=""):
    assert old in SOUND[path]
    return {path: SOUND[path].replace(old, new)}


def by_hand(old, new=""):
    sound = own_steps.TESTS.replace("@v4", "@v7").replace("${{ vars.FLAKEWARDEN_SOURCE }}", "a.whl")
    assert old in sound
    return {TESTS: sound.replace(old, new)}


CALLER = "on: [push, pull_request, merge_group]\njobs:\n  all:\n    uses: ./" + TESTS + "\n"
CALLED = {TESTS: "on: workflow_call\n" + SOUND[TESTS][SOUND[TESTS].index("jobs:") :]}
TOKEN = "env:\n  FLAKEWARDEN_TOKEN: ${{ secrets.TOKEN }}\npermissions:\n  contents: read\n"
SHIM = f'[[shims]]\npath = "ci/shim.py"\nsha256 = "{"0" * 64}"\ntests = []\n'
CASES = {
    "sound": ({}, 0, []),
    "saved on Windows": ({TESTS: "\ufeff" + SOUND[TESTS].replace("\n", "\r\n")}, 0, []),
    "through make": (by_hand("flakewarden run -- pytest", "make test"), 0, []),
    "no id-token": (edited(TESTS, "  id-token: write\n"), 1, ["no-id-token"]),
    "a token": (edited(TESTS, "permissions:\n  contents: read\n  id-token: write\n", TOKEN), 0, []),
    "the job's permissions win": (
        edited(TESTS, "    steps:", "    permissions: {}\n    steps:"),
        1,
        ["no-id-token"],
    ),
    "no address": (by_hand("FLAKEWARDEN_URL:", "URL:"), 1, ["no-url"]),
    "no queue": (edited(TESTS, "  merge_group:\n"), 0, ["no-merge-group"]),
    "no pull requests": (edited(TESTS, "  pull_request:\n"), 0, ["no-pull-request"]),
    "no push": (edited(TESTS, "  push:\n    branches: [main]\n"), 0, ["no-push"]),
    "no artifact": (by_hand("name: flakewarden-", "name: junit-"), 0, ["no-artifact"]),
    "artifact on success": (by_hand("if: always()"), 0, ["artifact-skipped"]),
    "reused": (CALLED | {".github/workflows/ci.yml": CALLER + "    permissions: write-all"}, 0, []),
    "reused without": (CALLED | {".github/workflows/ci.yml": CALLER}, 1, ["no-id-token"]),
    "no tests": ({TESTS: None}, 1, ["nothing-reports"]),
    "another CI system": ({TESTS: None, POLICY: "workflows = []"}, 0, []),
    "awaited in vain": ({POLICY: 'workflows = ["tests.yml", "ci.yml"]'}, 1, ["workflow-awaited"]),
    "no runner": ({RUNNER: None}, 0, ["runner-missing"]),
    "runner without OIDC": (edited(RUNNER, "  id-token: write\n"), 1, ["runner-broken"]),
    "runner without title": (edited(RUNNER, "run-name:", "# "), 1, ["runner-broken"]),
    "runner on push": (edited(RUNNER, "workflow_dispatch:", "push:"), 1, ["runner-broken"]),
    "not YAML": ({".github/workflows/x.yml": "a: ["}, 0, ["workflow-unreadable"]),
    "odd YAML": ({".github/workflows/x.yml": "on: [[]]\njobs: {a: 1, b: {steps: [2]}}"}, 0, []),
    "observing": ({POLICY: 'mode = "observe"'}, 0, ["observing"]),
    "unknown key": ({POLICY: "lease_day = 3"}, 1, ["file-unreadable"]),
    "broken leases": ({LEASES: "{"}, 1, ["file-unreadable"]),
    "changed shim": ({POLICY: SHIM, "ci/shim.py": ""}, 1, ["shim-differs"]),
}


@pytest.mark.parametrize(("files", "code", "codes"), CASES.values(), ids=CASES)
def test_a_checkout_with_no_app(checkout, files, code, codes):
    assert checkout(files) == (code, codes)
