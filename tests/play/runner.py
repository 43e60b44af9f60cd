"""A runner whose runs follow from the files of the commits that it is given."""

import uuid
from dataclasses import replace
from typing import NamedTuple

from flakewarden.bot.demo.standin import history
from flakewarden.checks.attempts import Attempt, Count, Evidence, SideRun, seal
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.files import encode
from flakewarden.checks.attempts.model import Rerecording, count_runs
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.diagnosis import Diagnosis, Measurement, SuiteCheck
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.orders import LookReport
from flakewarden.checks.repairs.repair import Patch, Repair
from tests.play.shop import Shop, cause_of, error_of, failure_of, module_of
from tests.stories.runner import Runner


class Fix(NamedTuple):
    """A change before which the runner saw a failure, and after which it saw none."""

    kind: tuple[str, str]  # the module, and the error
    removed: set[str]  # lines of the cause


class ShopRunner(Runner):
    def work(self):
        """Does the job that it has claimed, and says what it saw."""
        self.reproduced = []
        self.showed = set()  # (module, error): shown by a measurement
        if self.order.kind == "reproduce":
            return f"{self.finish()['verdict']}: {self._seen}"
        task = self.order.task
        shop, tests = self._shop(task.commit), [one.test for one in task.tests]
        if task.kind == "suite":
            self.answer(suite=SuiteCheck(commit=task.commit, tests=len(shop.tests)))
        elif task.kind == "diagnose":
            self.answer(diagnosis=_diagnosis(shop, task.commit, *tests))
        elif task.kind == "fix":
            self.answer(repair=_repair(shop, task.commit, *tests))
        else:
            shown = {it: _showing(shop, it, Conditions()) for it in map(module_of, tests)}
            self.showed = {(it, error_of(fault)) for it, fault in shown.items() if fault}
            self.answer(measurements=tuple(_measurement(shop, task, test) for test in tests))
        return f"{task.kind} {tests}"

    def attempt(self):
        order, plan = self.order, self.order.plan
        self._names = {*all_names(order.test, plan.moves), *plan.earlier_names}
        self._evidence, self._seen = {}, []
        runs = self._pair(self._shop(order.parent), self._shop(order.fix))
        attempt = Attempt(
            id=str(uuid.uuid4()),
            job=self.job,
            made_at=self.story.stage.clock.now,
            test=order.test,
            suite=order.suite,
            parent=order.parent,
            fix=order.fix,
            causes=tuple(map(self._blobs, order.causes)),
            test_file=self._blobs(order.test.partition("::")[0]),
            mechanism=order.mechanism,
            conditions=order.conditions,
            look=order.look,
            planned=len(runs) // 2,
            ended="finished",
            runs=runs,
            counts=count_runs(runs),
            moves=plan.moves,
            accepted_by=plan.accepted_by,
        )
        if self.reproduced:
            older = tuple(map(self._rerecord, plan.older))
            attempt = replace(attempt, teeth=Teeth(), rerecordings=older)
        digest, files = seal(attempt, self._evidence, Policy())
        return LookReport(digest=digest, files={at: data.decode() for at, data in files.items()})

    def _rerecord(self, older):
        store, order = self.story.repo.store, self.order
        try:
            tree = history.apply(store, older.commit, order.parent, order.fix)
        except history.Conflict:
            self._seen.append("a conflict")
            return Rerecording(older=older, ended="conflict", detail="The change does not apply.")
        runs = self._pair(self._shop(older.commit), Shop.in_tree(store, tree))
        return Rerecording(older=older, ended="finished", runs=runs)

    def _pair(self, parent, fix):
        module, conditions = module_of(self.order.test), self.order.conditions
        seen, runs = [], []
        for side, shop in {"parent": parent, "fix": fix}.items():
            test, fault = shop.tests.get(module), _showing(shop, module, conditions)
            seen.append(fault if test in self._names else "absent")
            for number in range(conditions.runs or 50):
                if test not in self._names:
                    runs.append(self._run(side, "absent"))
                elif fault == "bug" or (fault and number % 2):
                    runs.append(self._run(side, "failed", failure_of(test, fault)))
                else:
                    runs.append(self._run(side, "passed"))
        if seen[0] not in (None, "absent") and seen[1] is None:
            old, new = (set(it.files[cause_of(module)].splitlines()) for it in (parent, fix))
            self.reproduced.append(Fix((module, error_of(seen[0])), old - new))
        self._seen.append(f"{module} shows {seen[0]}, then {seen[1]}")
        return tuple(runs)

    def _run(self, side, outcome, *failures):
        evidence = Evidence(output=outcome, failures=failures)
        self._evidence[digest := encode(evidence)[0]] = evidence
        return SideRun(side=side, outcome=outcome, evidence=digest)

    def _shop(self, commit):
        return Shop.at(self.story.repo, commit)


def _showing(shop, module, conditions):
    """The fault that a runner sees. Each hides those after it."""
    seen = ["bug", *["stall"] * bool(conditions.load), "race", "echo"]
    return next((fault for fault in seen if fault in shop.faults(module)), None)


def _measurement(shop, task, test):
    runs = (task.runs or 50) if test in shop.tests.values() else 0
    fault = _showing(shop, module_of(test), Conditions())
    count = Count(runs=runs, failed=runs if fault == "bug" else runs // 2 if fault else 0)
    return Measurement(commit=task.commit, alone=count, in_suite=count)


def _diagnosis(shop, commit, test):
    module = module_of(test)
    flakes = shop.flakes(module) if test in shop.tests.values() else ()
    if not flakes:
        return Diagnosis(commit=commit, runs=50)
    found = {"commit": commit, "runs": 50, "failed": 25, "causes": (cause_of(module),)}
    if "stall" in flakes:
        return Diagnosis(mechanism="load-dependence", conditions=Conditions(load=2), **found)
    return Diagnosis(mechanism="randomness", **found)


def _repair(shop, commit, test):
    found, module = _diagnosis(shop, commit, test), module_of(test)
    if not found.mechanism:
        return Repair(diagnosis=found, outcome="no-mechanism")
    files = shop.switched(module, False, *shop.flakes(module))
    patch = Patch(subject=f"Fix {module}", message="", diff="", files=files, causes=found.causes)
    return Repair(diagnosis=found, outcome="chosen", patch=patch)
