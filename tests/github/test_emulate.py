"""One smoke test against a GitHub emulator that somebody else wrote."""

import json
import socket
import subprocess

import pytest

from flakewarden.bot.github import GitHubApp
from flakewarden.checks.repository.git import read_file
from flakewarden.handlers.ports.github import Annotation, CheckRun
from tests.github.scripted import pem, rsa_key

SERVE = """
import { createEmulator } from "emulate";
await createEmulator(JSON.parse(process.argv[1]));
console.log("ready");
process.stdin.resume().on("end", () => process.exit());
"""


@pytest.fixture
def github(node_modules):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, key = f"http://127.0.0.1:{port}", pem(rsa_key())
    app = {
        "app_id": 1,
        "slug": "warden",
        "name": "Warden",
        "private_key": key,
        "permissions": dict.fromkeys(["checks", "contents", "issues", "pull_requests"], "write"),
        "installations": [{"installation_id": 9, "account": "acme", "repository_selection": "all"}],
    }
    seed = {
        "users": [{"login": "acme"}],
        "repos": [{"owner": "acme", "name": "shop", "auto_init": True}],
        "apps": [app],
    }
    options = {"service": "github", "port": port, "baseUrl": url, "seed": {"github": seed}}
    with subprocess.Popen(
        ["node", "--input-type=module", "--eval", SERVE, json.dumps(options)],
        cwd=node_modules.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as node:
        assert node.stdout.readline() == "ready\n"
        with GitHubApp(app_id=1, private_key=key, api_url=url) as github:
            yield github


def test_from_the_apps_key_to_a_commit_a_check_and_an_issue(github):
    remote = github.remote(github.find("acme/shop"))
    base = remote.branch_tip("main")

    head = remote.write_branch("lease/a", parent=base, files={"ci/a.json": b"{}"}, message="Lease")
    assert remote.branch_tip("lease/a") == head
    assert read_file(remote, head, "ci/a.json") == b"{}"
    assert [change.path for change in remote.changes(base, head)] == ["ci/a.json"]
    assert remote.merge_base(base, head) == base
    assert remote.open_pull(branch="lease/a", base="main", title="Lease", body="").ours

    note = Annotation("ci/a.json", 1, "failure", "Flaky", "It failed, then passed.")
    check = remote.create_check(head, CheckRun(None, "Waiting", "No report yet."))
    remote.update_check(check, CheckRun("failure", "1 red", "A suspect.", (note,)))
    posted = remote._get("/check-runs/{id}", id=check)
    assert (posted["conclusion"], posted["output"]["annotations_count"]) == ("failure", 1)

    issue = remote.open_issue(title="A lease ends", body="Soon.")
    remote.comment(issue.number, "Today.")
    assert remote.issue(issue.number).ours
    assert [(c.body, c.ours) for c in remote.comments(issue.number)] == [("Today.", True)]
