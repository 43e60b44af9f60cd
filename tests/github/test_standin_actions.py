import io
import json
import zipfile
from datetime import timedelta
from pathlib import Path

import jwt

from tests.github.standin_client import fetch, names

WORKFLOW = """
run-name: Job ${{ inputs.job }}
on:
  workflow_dispatch:
    inputs:
      job: {required: true}
      runs: {default: "50"}
"""
DISPATCH = "/actions/workflows/work.yml/dispatches"


def shell(run, script):
    return run.job("test", ["sh", "-c", script])


def test_a_pull_request_tests_a_shallow_detached_test_merge(hub, repo):
    repo.commit("topic", {"ours": "1"})
    pull = repo.open_pull("topic")
    repo.commit("main", {"theirs": "2"})
    run = repo.start_workflow("pull_request", pull=pull)
    done = shell(run, "cat ours theirs; echo; git rev-list HEAD; git branch --show-current")
    variables = run.variables
    assert done.stdout.split() == ["12", variables["GITHUB_SHA"]] == ["12", pull.test_merge]
    assert (variables["GITHUB_REF"], variables["GITHUB_BASE_REF"]) == ("refs/pull/1/merge", "main")
    event = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_text())
    assert event["pull_request"]["head"]["sha"] == pull.head
    assert run.step(["git", "fetch", "--depth=1", "origin", "main"]).returncode == 0


def test_a_merge_group_tests_its_own_branch(repo):
    repo.commit("topic")
    group = repo.enqueue(repo.open_pull("topic"))
    run = repo.start_workflow("merge_group", group=group)
    assert shell(run, "echo $GITHUB_REF_NAME; git rev-parse HEAD").stdout.split() == [
        group.branch,
        group.head,
    ]


def test_a_job_gets_a_token_that_the_published_keys_verify(hub, repo):
    run = repo.start_workflow("schedule")
    variables = run.environment()
    url = variables["ACTIONS_ID_TOKEN_REQUEST_URL"] + "&audience=us"
    assert fetch("GET", url, "wrong").status == 401
    token = fetch("GET", url, variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"]).body["value"]
    discovery = fetch("GET", f"{hub.oidc_issuer}/.well-known/openid-configuration").body
    keys = jwt.PyJWKSet.from_dict(fetch("GET", discovery["jwks_uri"]).body)
    key = keys[jwt.get_unverified_header(token)["kid"]]
    claims = jwt.decode(token, key, audience="us", issuer=discovery["issuer"])
    assert (claims["repository_id"], claims["run_id"]) == (str(repo.id), str(run.id))
    assert (claims["run_attempt"], claims["sha"]) == ("1", repo.sha("main"))


def test_a_fork_gets_no_token(repo, api, monkeypatch):
    monkeypatch.setenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "of the outer job")
    repo.commit("topic")
    run = repo.start_workflow("pull_request", pull=repo.open_pull("topic", fork=True))
    assert "ACTIONS_ID_TOKEN" not in shell(run, "env").stdout
    seen = api("GET", f"/actions/runs/{run.id}").body
    assert (seen["head_repository"]["full_name"], seen["pull_requests"]) == ("author/shop", [])


def test_attempts_and_their_artifacts(hub, repo, api):
    run = repo.start_workflow()
    shell(run, "mkdir out; echo x > out/report; touch out/.hidden; false")
    artifact = run.upload_artifact("results", "out")
    run.finish()
    located = api("GET", f"/actions/artifacts/{artifact.id}/zip")
    assert located.status == 302
    assert zipfile.ZipFile(
        io.BytesIO(fetch("GET", located.headers["Location"]).body)
    ).namelist() == ["report"]
    run.rerun(failed_only=True).finish("cancelled")
    hub.clock.now += timedelta(days=91)
    assert api("GET", f"/actions/runs/{run.id}/artifacts").body["artifacts"][0]["expired"]
    assert api("GET", f"/actions/artifacts/{artifact.id}/zip").status == 410
    run.rerun().finish()
    assert api("GET", f"/actions/runs/{run.id}/artifacts").body["artifacts"] == []
    (last,) = api("GET", f"/actions/runs?head_sha={repo.sha('main')}").body["workflow_runs"]
    assert (last["run_attempt"], last["conclusion"]) == (3, "success")
    assert api("GET", f"/actions/runs/{run.id}/attempts/1").body["conclusion"] == "failure"
    assert api("GET", f"/actions/runs?head_sha={'1' * 40}").body["total_count"] == 0
    assert names(hub).count("workflow_run.requested") == 1


def test_a_dispatch_waits_for_a_runner_which_gets_all_history(repo, api):
    request = {"ref": "main", "inputs": {"job": "7"}, "return_run_details": True}
    repo.commit("topic", {".github/workflows/work.yml": WORKFLOW})
    assert api("POST", DISPATCH, {**request, "ref": "topic"}).status == 404
    repo.force_push("main", "topic")
    url = "/actions/runs/{workflow_run_id}".format(**api("POST", DISPATCH, request).body)
    seen = api("GET", url).body
    assert (seen["status"], seen["display_title"]) == ("queued", "Job 7")
    (run,) = repo.dispatched
    assert run.inputs == {"job": "7", "runs": "50"}
    assert shell(run, "git rev-list --count origin/topic").stdout == "2\n"
    assert api("GET", url).body["status"] == "in_progress"


def test_a_dispatch_needs_a_branch_and_the_declared_inputs(repo, api):
    def status(ref, **inputs):
        return api("POST", DISPATCH, {"ref": ref, "inputs": inputs}).status

    sha = repo.commit("main", {".github/workflows/work.yml": WORKFLOW})
    assert [status(sha, job="7"), status("main"), status("main", job="7", more="")] == [422] * 3
    assert repo.dispatched == []
    assert status("main", job="7") == 204
