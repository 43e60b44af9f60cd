import json
from datetime import UTC, datetime

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.ci.base_leases import owned_in_git
from flakewarden.bot.runner.context import Context, Flags, repository_name
from flakewarden.checks.errors import BadInput
from flakewarden.checks.runs.upload import CiJob, Failure, Origin, Owned, Upload
from tests.jobs import leases


@pytest.fixture
def merged(project):
    """The base, the head and the test merge of a pull request that leases a test of its own."""
    project.commit()
    project.git("switch", "-c", "topic")
    head = project.commit(leases("on-base", "on-pull"))
    project.git("switch", "main")
    base = project.commit(leases("on-base"))
    project.git("switch", "--detach")
    project.git("merge", "-Xtheirs", "topic")
    return base, head, project.git("rev-parse", "HEAD")


def capture(root, event_name=None, event=None, flags=None, **variables):
    environ = {f"GITHUB_{name.upper()}": value for name, value in variables.items()}
    if event_name:
        path = root.parent / "event.json"
        path.write_text(json.dumps(event or {}))
        environ |= {"GITHUB_EVENT_NAME": event_name, "GITHUB_EVENT_PATH": str(path)}
    return Context.capture(Checkout(root), flags or Flags(), environ)


def pull_event(base, head):
    sides = {"head": {"sha": head}, "base": {"sha": base, "ref": "main"}}
    return {"pull_request": {"number": 7, **sides}}


def owned(context):
    upload = Upload(
        **dict.fromkeys(("commit", "tree", "variant"), ""),
        suite="tests",
        origin=context.origin,
        ci=context.ci,
        ran_at=0,
        exit_code=1,
        reports=(),
        failures=(Failure(test="on-base"), Failure(test="on-pull")),
    )
    found = owned_in_git(upload, context, datetime.now(UTC).date())
    return [one.test for one in found if isinstance(one, Owned)]


def test_a_pull_request_cannot_lease_its_own_failures(project, merged):
    base, head, merge = merged
    context = capture(project.root, "pull_request", pull_event(base, head))
    assert context.commit.id == merge
    assert context.origin == Origin(head=head, base=base, pull=7, target="main")
    assert owned(context) == ["on-base"]

    flags = Flags(pull=7, head="topic", target="main")
    assert capture(project.root, flags=flags).origin == context.origin
    assert owned(capture(project.root, flags=Flags(pull=7, target="main"))) == ["on-base"]
    with pytest.raises(BadInput, match="pass --target"):
        owned(capture(project.root, flags=Flags(pull=7)))


def test_a_merge_on_the_pull_requests_own_branch_is_no_test_merge(project, merged):
    base, head, _ = merged
    project.git("switch", "topic")
    project.git("merge", "-Xours", "main")
    context = capture(project.root, "pull_request", pull_event(base, head))
    assert (context.origin.base, owned(context)) == (None, ["on-base"])


def test_a_shallow_clone_fetches_the_base(project, merged, tmp_path):
    base, head, _ = merged
    project.git("branch", "merge")
    clone = tmp_path / "clone"
    project.git("clone", "--depth=1", "--branch=merge", project.root.as_uri(), str(clone))
    assert Checkout(clone).resolve(base) is None
    assert owned(capture(clone, "pull_request", pull_event(base, head))) == ["on-base"]


def test_a_merge_queue(project, merged):
    base, _, merge = merged
    ref = f"refs/heads/gh-readonly-queue/release/1/pr-7-{base}"
    group = {"head_sha": merge, "base_sha": base, "head_ref": ref}
    group["base_ref"] = "refs/heads/release/1"
    context = capture(project.root, "merge_group", {"merge_group": group})
    assert context.origin == Origin(head=merge, base=base, pull=7, target="release/1")
    assert owned(context) == ["on-base"]
    pushed = capture(project.root, "push", ref=ref)
    assert pushed.origin == Origin(head=merge, pull=7, target="release/1")


def test_a_push_names_its_branch_only_if_that_commit_was_tested(project, merged):
    base, _, merge = merged
    pushes = [("refs/heads/a/b", merge), ("refs/tags/v1", merge), ("refs/heads/main", base)]
    contexts = [capture(project.root, "push", ref=ref, sha=sha) for ref, sha in pushes]
    assert [context.origin.branch for context in contexts] == ["a/b", None, None]
    assert owned(contexts[0]) == ["on-base", "on-pull"]


def test_the_job_comes_from_actions_or_from_flags(project):
    project.commit()
    workflow = ".github/workflows/ci.yml"
    job = capture(
        project.root,
        run_id="9",
        run_attempt="2",
        job="unit",
        repository="o/r",
        server_url="https://git.example",
        workflow_ref=f"o/r/{workflow}@refs/heads/main",
    ).ci
    url = "https://git.example/o/r/actions/runs/9/attempts/2"
    assert job == CiJob(run="9", attempt=2, job="unit", workflow=workflow, url=url)
    flags = Flags(ci_run="b-4", attempt=3, ci_url="https://ci.example/4")
    assert capture(project.root, flags=flags).ci == CiJob(run="b-4", attempt=3, url=flags.ci_url)
    with pytest.raises(BadInput, match="GITHUB_EVENT_PATH is incomplete"):
        capture(project.root, "pull_request")


def test_the_repositorys_name(project):
    checkout, actions = Checkout(project.root), {"GITHUB_REPOSITORY": "from/actions"}
    with pytest.raises(BadInput, match="pass --repo"):
        repository_name(checkout, None, {})
    for remote in ("git@git.example:o/r.js.git", "https://user:word@git.example/o/r.js/"):
        project.git("config", "remote.origin.url", remote)
        assert repository_name(checkout, None, {}) == "o/r.js"
    assert repository_name(checkout, None, actions) == "from/actions"
    assert repository_name(checkout, "as/given", actions) == "as/given"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (Flags(shard="0/2"), "--shard"),
        (Flags(shard="3/2"), "--shard"),
        (Flags(shard="/"), "--shard"),
        (Flags(suite=" "), "--suite"),
        (Flags(variant="--"), "--variant has no value"),
        (Flags(repo="name"), "--repo"),
        (Flags(branch="main", pull=1), "only one"),
    ],
)
def test_wrong_flags(flags, cause):
    with pytest.raises(BadInput, match=cause):
        flags.checked()
