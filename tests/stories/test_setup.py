"""From no credentials to the first check, as docs/setup.md has it, with the real `serve`."""

import json
import os
import re
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from queue import Queue

import pytest
import yaml

from flakewarden.bot.demo.standin import StandIn
from flakewarden.bot.demo.team import FLAKEWARDEN
from flakewarden.bot.shipped import shipped, shipped_workflow
from tests.github import openapi
from tests.stories.visiting import Visitor, follow, open_browser

MANIFEST = yaml.safe_load(shipped("app.yml"))


class Host:
    """A folder in which an operator runs the commands."""

    def __init__(self, folder, hub, stack):
        self.folder, self.hub, self._stack = folder, hub, stack
        self.stored = folder / "flakewarden-data" / "app.env"
        github = {"GITHUB_API_URL": f"{hub.url}/api/v3", "OIDC_ISSUER": hub.oidc_issuer}
        self.env = os.environ | {f"FLAKEWARDEN_{name}": it for name, it in github.items()}

    def serve(self):
        command, log = [*FLAKEWARDEN, "serve", "--port", "0"], self.folder / "log"
        with log.open("a") as errors:
            pipes = {"stdout": subprocess.PIPE, "stderr": errors, "text": True}
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes)
        self._stack.enter_context(self.process)
        self._stack.callback(self.process.kill)
        assert "To register one" in self.process.stdout.readline(), log.read_text()
        self.link = self.process.stdout.readline().strip()
        self.url, _, self.secret = self.link.partition("/setup?secret=")

    def run(self, *arguments, cwd=None):
        options = {"cwd": cwd or self.folder, "env": self.env, "capture_output": True, "text": True}
        return subprocess.run([*FLAKEWARDEN, *arguments], **options)


@pytest.fixture
def host(tmp_path):
    """Its GitHub grants nothing until a manifest asks for it."""
    with ExitStack() as stack:
        hub = stack.enter_context(StandIn(tmp_path, permissions={}, events=[]))
        openapi.watch(hub)
        yield Host(tmp_path, hub, stack)


def offered(page):
    """Where the page's form goes, and the manifest that it carries."""
    [action] = [attributes["action"] for tag, attributes in page.tags if tag == "form"]
    [manifest] = [it["value"] for _, it in page.tags if it.get("name") == "manifest"]
    return action, manifest


def is_on_results(check):
    return check.get("conclusion") and not check["output"]["title"].startswith("No test results")


def test_an_organisation_gets_from_nothing_to_its_first_check(host, project):
    hub = host.hub
    with open_browser() as browser:
        host.serve()
        browser.goto(host.link)
        browser.fill("[name=public_url]", f" {host.url}/ ")
        browser.fill("[name=organisation]", "@acme")
        follow(browser, "text=Continue")
        assert re.search(r"Merge queues\sread", browser.inner_text("table"))
        follow(browser, "text=Create the App on GitHub")
        install = browser.get_attribute("text=Install it", "href")
        assert browser.complaints == []
        for again in (browser.reload, lambda: browser.goto(host.link)):
            assert again().status == 200  # the same port, and now the App
            assert browser.get_attribute("text=Install it", "href") == install
        browser.goto(f"{host.url}/installed")
        assert f"FLAKEWARDEN_URL to {host.url}" in browser.inner_text("main")
        follow(browser, "text=Sign in with GitHub")
        assert "maintainer" in browser.inner_text("header")
    assert install == f"{hub.web_url}/apps/{hub.slug}/installations/new"
    assert (hub.owner, hub.webhook_url) == ("acme", f"{host.url}/webhook")
    assert (hub.permissions, hub.events) == (
        MANIFEST["default_permissions"],
        MANIFEST["default_events"],
    )
    assert [stat.S_IMODE(it.stat().st_mode) for it in (host.stored, host.stored.parent)] == [
        0o600,
        0o700,
    ]

    assert host.run("init", "--action", "acme/tools@v1", cwd=project.root).returncode == 0
    tests = shipped_workflow("tests.yml", "acme/tools/deploy/action@v1")
    project.write({".github/workflows/tests.yml": tests, "test_a.py": "def test_a(): pass"})
    project.git("add", ".")
    files = {path: (project.root / path).read_text() for path in project.git("ls-files").split()}
    repo, conclusions = hub.create_repository("acme/shop", files, private=True), Queue()
    hub.on_request.append(lambda it: is_on_results(it.body or {}) and conclusions.put(it.body))
    run = repo.start_workflow(branch="main")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {"FLAKEWARDEN_URL": host.url, "PATH": path, "no_proxy": "127.0.0.1"}
    ran = run.job("test", [*FLAKEWARDEN, "run", "--", "pytest"], env)
    run.finish()
    hub.deliver()

    assert ran.returncode == 0, ran.stderr
    check = conclusions.get(timeout=60)
    assert (check["conclusion"], check["output"]["title"]) == ("success", "No flaky failures")
    doctor = host.run("doctor", "--json")
    faults = [one["code"] for one in json.loads(doctor.stdout)["findings"] if one["level"] != "ok"]
    assert (doctor.returncode, faults) == (0, ["observing"])
    [uploaded] = [
        line for line in host.run("export").stdout.splitlines() if '"kind": "run"' in line
    ]
    assert json.loads(uploaded)["facts"]["ci"]["run"] == str(run.id)
    host.process.terminate()
    said = host.process.stdout.read() + (host.folder / "log").read_text()
    assert not [it for it in (hub.client_secret, hub.webhook_secret, "PRIVATE KEY") if it in said]


def test_only_the_secret_opens_the_page_and_only_until_a_person_has_registered(host):
    hub = host.hub
    host.serve()
    visitor, form = Visitor(host.url), {"secret": host.secret, "public_url": host.url}

    for wrong in ("", "é", host.secret[:-1]):
        for page in (
            visitor.get("/setup", secret=wrong),
            visitor.post("/setup", **form | {"secret": wrong}),
        ):
            assert (page.status, host.secret in page.body) == (403, False)
    planted = hub.credentials.issue_code(manifest={})
    assert visitor.get("/setup/done", code=planted, state="theirs").status == 403
    assert planted in hub.credentials.codes
    probes = ("/", "/healthz", "/readyz", "/webhook")
    assert [visitor.get(path).status for path in probes] == [200, 200, 503, 503]
    for field, value, cause in [
        ("public_url", "flakes.test", "starts with https://"),
        ("public_url", f"{host.url}/webhook", "should not end in /webhook"),
        ("organisation", '../"><b>', "should be its login"),
    ]:
        page = visitor.post("/setup", **form | {field: value})
        assert (page.status, cause in page.text) == (400, True)
        assert value in [attributes.get("value") for _, attributes in page.tags]

    action, manifest = offered(visitor.post("/setup", **form))
    hub.fail(502, path="/conversions")
    outage = visitor.post(action, manifest=manifest)
    assert (outage.status, host.stored.exists()) == (502, False)
    assert "is registered" in visitor.get(outage.url).text  # reloaded, as the page advises

    assert action.startswith(f"{hub.url}/settings/apps/new?state=")
    assert hub.owner == "maintainer"
    assert str(host.stored) in host.process.stdout.readline()
    assert host.process.stdout.readline() == f"Flakewarden listens on {host.url}\n"
    assert "set-up page is closed" in visitor.get(outage.url).text
    assert visitor.post("/setup", **form).status == 405
