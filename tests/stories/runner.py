"""A runner that makes up its runs, for stories about what the App does with an attempt."""

import uuid
from dataclasses import replace

from pydantic import TypeAdapter

from flakewarden.checks.attempts import Attempt, Blobs, Count, Evidence, SideRun, seal
from flakewarden.checks.attempts.files import encode
from flakewarden.checks.attempts.model import Rerecording, count_runs
from flakewarden.checks.attempts.renames import oldest_name
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.diagnosis import Diagnosis, Measurement
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.jobs.kinds import KINDS
from flakewarden.checks.jobs.orders import LookReport, Order
from flakewarden.checks.repairs.repair import Patch, Repair, SuiteShown
from tests.stories.driver import TEST, failure

FIX = {"cart.py": "def total(prices):\n    return sum(prices)\n"}


def trailers(test=TEST, causes="cart.py"):
    return f"Fix the total\n\nFlake-cause: {test} => {causes}\nFlake-mechanism: randomness"


def diagnosis(commit, culprit=(), **fields):
    at_fault = {"kind": "set", "name": "set(prices)", "file": "cart.py", "line": 2} | dict(culprit)
    usual = {"mechanism": "randomness", "evidence": ("It failed under 5 of 10 hash seeds.",)}
    return Diagnosis(commit=commit, culprits=(Culprit(**at_fault),), **usual | fields)


class Runner:
    """Takes the newest job that the App has dispatched."""

    def __init__(self, story, run=None):
        self.story = story
        self.run = run or story.repo.dispatched[-1]
        self.job = self.run.inputs["job"]

    def call(self, verb, body, as_run=None):
        story = self.story
        client = story.client((as_run or self.run).oidc_token(story.stage.url))
        try:
            return client.call(
                "POST", f"/api/v1/repos/{story.repo.name}/jobs/{self.job}/{verb}", body
            )
        finally:
            story.settle()

    def claim(self):
        self.run.start()
        self.order = TypeAdapter(Order).validate_python(self.call("claim", {}))
        return self

    def attempt(self, failed=25, shows=None, fix="passed", older_failed=25, **fields):
        """`shows` is the parent's failure, or several. It has them on older commits too."""
        order = self.order
        runs = order.conditions.runs or 50
        plan, name = order.plan, oldest_name(order.test, order.plan.moves)
        shown = tuple(shows) if isinstance(shows, list) else (shows or failure(name),)
        evidence = {"failed": Evidence(output="F", failures=shown), "passed": Evidence(output=".")}
        digests = {outcome: encode(one)[0] for outcome, one in evidence.items()}

        def pair(failed):
            outcomes = [("parent", "failed")] * failed + [("parent", "passed")] * (runs - failed)
            outcomes += [("fix", fix)] * runs if fix else []
            return tuple(SideRun(side=s, outcome=o, evidence=digests[o]) for s, o in outcomes)

        made = pair(failed)
        attempt = Attempt(
            id=str(uuid.uuid4()),
            job=self.job,
            made_at=self.story.stage.clock.now,
            test=order.test,
            suite=order.suite,
            parent=order.parent,
            fix=order.fix,
            causes=tuple(map(self._blobs, order.causes)),
            test_file=self._blobs(TestId.parse(name).container),
            mechanism=order.mechanism,
            conditions=order.conditions,
            look=order.look,
            planned=runs,
            ended="finished",
            runs=made,
            counts=count_runs(made),
            teeth=Teeth(),
            moves=plan.moves,
            accepted_by=plan.accepted_by,
            rerecordings=tuple(
                Rerecording(older=one, ended="finished", runs=pair(older_failed))
                for one in plan.older
            ),
        )
        kept = {encode(one)[0]: one for one in evidence.values()}
        digest, files = seal(replace(attempt, **fields), kept, Policy())
        return LookReport(
            digest=digest, files={path: data.decode() for path, data in files.items()}
        )

    def finish(self, **attempt):
        self.report = self.attempt(**attempt)
        answer = self.call("report", self.report)
        self.run.finish()
        self.story.settle()
        return answer

    def answer(self, **found):
        """Ends any job but a look."""
        model = type(KINDS[self.order.task.kind].result)
        result = model(**{"system": "linux"} | found)
        self.call("report", TypeAdapter(model).dump_python(result, mode="json", by_alias=True))
        self.run.finish()
        self.story.settle()

    def repaired(self, files=FIX, subject="Sum every price", detail="", refusals=(), **found):
        """Ends a job of `/flake fix`, with a patch unless `files` is None."""
        patch = files and Patch(
            subject=subject,
            message="The App writes its own.",
            diff="-sum(set(prices))\n+sum(prices)\n",
            files=files,
            causes=tuple(files)[:1],
            suites=(SuiteShown(suite="tests", passed=2),),
        )
        repair = Repair(
            diagnosis=diagnosis(self.order.task.commit, **found),
            outcome="chosen" if patch else "all-refused",
            detail=detail,
            patch=patch,
            refusals=refusals,
        )
        self.answer(repair=repair)

    def measured(self, alone, in_suite, **more):
        task = self.order.task
        runs = task.runs or 50
        counts = {
            "alone": Count(runs=runs, failed=alone),
            "in_suite": Count(runs=runs, failed=in_suite),
        }
        self.answer(
            measurements=(Measurement(commit=task.commit, **counts),) * len(task.tests), **more
        )

    def _blobs(self, path):
        store = self.story.repo.store
        parent, fix = (store.files(c).get(path) for c in (self.order.parent, self.order.fix))
        return Blobs(path=path, parent=parent and parent.id, fix=fix and fix.id)


def propose_fix(story, files=FIX, message=None, **options):
    pull = story.open_pr(files, trailers() if message is None else message, **options)
    story.ci(pull)
    return pull


def accepted_fix(story, *arguments, **options):
    pull = propose_fix(story, *arguments, **options)
    assert Runner(story).claim().finish()["verdict"] == "accepted"
    return pull
