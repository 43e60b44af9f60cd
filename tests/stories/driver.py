"""The demo's team, with a quick CI: it uploads the results that a story names, and runs nothing."""

import json
import re
import uuid
from dataclasses import replace

from flakewarden.bot.demo.standin import Group, Pull
from flakewarden.bot.demo.team import Team
from flakewarden.bot.runner.client import Client
from flakewarden.bot.shipped import shipped
from flakewarden.checks.runs.upload import CiJob, Failure, Origin, Upload

FILE = "tests/test_cart.py"
TEST = f"{FILE}::test_total"
OTHER = f"{FILE}::test_empty"
POLICY = ".github/flakewarden.toml"
LEASES = "ci/flake_leases.json"
DECISIONS = "ci/flake_decisions.json"
RUNNER = {".github/workflows/flakewarden.yml": shipped("flakewarden.yml")}
FILES = {
    "cart.py": "def total(prices):\n    return sum(set(prices))\n",
    FILE: "def test_total():\n    pass\n\n\ndef test_empty():\n    pass\n",
    "README.md": "A shop.\n",
}
PEOPLE = {"maintainer": "admin", "author": "write", "reviewer": "write", "reader": "read"}


def failure(test=TEST, said="assert 41 == 42", kind="AssertionError", **more):
    file, _, function = test.partition("::")
    function = re.match(r"\w*", function)[0] or "test"
    text = f"    def {function}():\n>       check()\nE       {kind}: {said}\n\n{file}:2: {kind}"
    fields = {"file": file, "line": 2, "message": f"{kind}: {said}", "text": text}
    return Failure(test=test, **fields | more)


def lease_row(test=TEST, **fields):
    row = {"test_id": test, "owner": "@author", "reason": "the order of a set, PAY-7"}
    dates = {"expires_on": "2027-01-14", "leased_on": "2027-01-04"}
    return row | dates | {"failure_rate": {"in_ci": "1/2"}} | fields


def lease_file(*rows):
    return {LEASES: json.dumps({"leases": list(rows or [lease_row()])}, indent=2)}


class Story(Team):
    def __init__(self, stage, name, files, collaborators=PEOPLE, **options):
        self.hub = stage.hub
        self.tests = [TEST, OTHER]
        files = FILES | (files or {})
        repo = self.hub.create_repository(name, files, collaborators=collaborators, **options)
        super().__init__(stage, repo)

    def ci(self, target="main", *failing, **results):
        """One workflow run or re-run in which these tests fail. Its receipt is `self.receipt`."""
        run = self.start_ci(target)
        self.receipt = self.upload(run, *failing, **results)
        forgiven = {one.test for one in self.receipt.owned}
        unowned = {getattr(one, "test", one) for one in failing} - forgiven
        run.finish("failure" if unowned else "success")
        self.settle()
        return run

    def flake(self, target="main", *failing, **results):
        """Fails, and passes when it is re-run."""
        return self.ci(self.ci(target, *failing or [TEST], **results), **results)

    def upload(self, run, *failing, **results):
        token = run.oidc_token(self.stage.url)
        return self.client(token).upload(self.repo.name, self.packed(run, *failing, **results))

    def packed(self, run, *failing, tests=None, skipped=(), **fields):
        store, trigger = self.repo.store, run.trigger
        files = store.files(trigger.sha)
        failures = [failure(one) if isinstance(one, str) else one for one in failing]
        failures = [
            replace(f, blob=files[f.file].id if f.file in files else None) for f in failures
        ]
        failed = {one.test for one in failures if not one.retried}
        passed = [t for t in (self.tests if tests is None else tests) if t not in failed]
        url = f"{run.url}/attempts/{run.attempt}"
        usual = {
            "commit": trigger.sha,
            "tree": store.commits[trigger.sha].tree,
            "suite": "tests",
            "variant": "linux",
            "origin": self._origin(trigger),
            "ci": CiJob(run=str(run.id), attempt=run.attempt, workflow=trigger.path, url=url),
            "ran_at": int(self.stage.clock.now.timestamp()),
            "exit_code": int(bool(failed)),
            "reports": (uuid.uuid4().hex,),
            "passed": tuple(test for test in passed if test not in skipped),
            "skipped": tuple(skipped),
            "failures": tuple(failures),
        }
        return Upload(**usual | fields)

    def client(self, token):
        return Client(self.stage.url, {"FLAKEWARDEN_TOKEN": token})

    def token(self):
        tokens = self.stage.service.ledger.tokens
        return tokens.create(self.repo.id, "", self.stage.clock.now)[1]

    def status(self, query=""):
        return self.client("").call("GET", f"/api/v1/repos/{self.repo.name}/status?{query}")

    def verdict(self, target="main"):
        check = self.check(target)
        return check.conclusion, check.title

    def summary(self, target="main"):
        return self.check(target).summary

    def docs_pr(self, **options):
        """A pull request that has nothing to do with any test, and whose CI passes."""
        pull = self.open_pr({f"docs/{uuid.uuid4().hex}.md": "Words.\n"}, **options)
        self.ci(pull)
        return pull

    def ask(self, where, command, by="author"):
        """The pull request with which the App answers a command, once its CI has passed."""
        self.reply = self.comment(where, command, by)
        number = re.match(r"#(\d+) ", self.reply)
        assert number, self.reply
        pull = self.repo.pull(int(number[1]))
        self.ci(pull)
        return pull

    def land(self, pull, by="maintainer"):
        """Approves and merges, as the required check would allow."""
        self.approve(pull, by)
        assert self.check(pull).conclusion in ("success", "neutral"), self.summary(pull)
        self.merge(pull)
        self.ci()

    def enqueue(self, pull):
        group = self.repo.enqueue(pull)
        self.settle()
        return group

    def issue(self):
        issue = self.repo.open_issue("About our flaky tests")
        self.settle()
        return issue

    @property
    def expiry_issues(self):
        ours = (issue for issue in self.repo.issues if issue.author == self.hub.bot)
        return [issue for issue in ours if issue not in self.red_issues]

    @property
    def red_issues(self):
        return [issue for issue in self.repo.issues if "<!-- flakewarden notice" in issue.body]

    def notices_on(self, issue):
        comments = (one.body for one in self.repo.comments(issue))
        return [body.rpartition("\n\n")[0] for body in comments if "reply notice-" in body]

    def leases(self, ref="main"):
        ref = ref.head if isinstance(ref, Pull | Group) else ref
        return json.loads(self.repo.read(ref, LEASES) or '{"leases": []}')["leases"]

    def _origin(self, trigger):
        if trigger.event == "pull_request":
            base = self.repo.store.commits[trigger.sha].parents[0]
            pull = trigger.payload["number"]
            return Origin(head=trigger.head, base=base, pull=pull, target=trigger.base)
        if trigger.event == "merge_group":
            group = next(one for one in self.repo.queue if one.head == trigger.head)
            pull = group.pull
            return Origin(head=group.head, base=group.base_sha, pull=pull.number, target=pull.base)
        return Origin(head=trigger.head, branch=trigger.branch)
