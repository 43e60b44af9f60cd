"""A repository with its CI and its runner, and the play's own record of what they saw."""

import itertools
from dataclasses import dataclass
from datetime import datetime

from flakewarden.bot.demo.standin import Pull
from flakewarden.bot.demo.standin.history import Conflict
from flakewarden.bot.runner.client import AppError
from tests.play.runner import ShopRunner
from tests.play.shop import Shop, error_of, failure_of

MAIN = "main"


@dataclass(frozen=True)
class Outcome:
    """One try of one test in CI."""

    module: str
    fault: str | None  # None is a pass
    tree: str
    where: str | Pull
    url: str
    at: datetime

    @property
    def kind(self):
        """All that anyone outside the code can tell of a failure."""
        return self.module, error_of(self.fault)


def label(target):
    return target if target == MAIN else f"#{target.number}"


class World:
    """Its verbs change the repository. `catch_up` then lets CI and the App do their part."""

    def __init__(self, story, random):
        self.story, self.repo, self.random = story, story.repo, random
        self.outcomes = []
        self.reproduced = []  # when, and the Fix
        self.measured = set()  # (module, error): shown by a measurement
        self.released = set()  # the modules whose test has been on the default branch
        self.repairs = set()  # pull requests that hold a fix, a move or a deletion
        self.undoable = []  # the commits of the default branch that changed a fault
        self.numbers = itertools.count(1)
        self.log = []
        self._tested = set()
        self._served = set()

    @property
    def now(self):
        return self.story.stage.clock.now

    @property
    def pulls(self):
        return [pull for pull in self.repo.pulls if pull.open]

    @property
    def targets(self):
        return [MAIN, *self.pulls]

    def is_ours(self, target):
        """Whether it is a pull request of the team's, and not of the App's."""
        return target != MAIN and target.author != self.story.hub.bot

    def note(self, words):
        self.log.append(words)

    def shop(self, target):
        """The code that CI tests there."""
        return Shop.at(self.repo, MAIN if target == MAIN else self.repo.test_merge(target))

    def commit(self, target, edits, message, body=""):
        """Pushes edits of `shop(target)`. With no target, it opens a pull request for them."""
        repo = self.repo
        if target is None:
            branch = f"change-{next(self.numbers)}"
            repo.commit(branch, edits, message)
            target = repo.open_pull(branch, title=message.partition("\n")[0], body=body)
        elif target == MAIN:
            self._to_main(lambda: repo.commit(MAIN, edits, f"{message}\n\n{body}"))
        else:
            merged = self.shop(target).files
            if any(repo.read(target.head, path) != merged.get(path) for path in edits):
                repo.update_branch(target)
            repo.commit(target.branch, edits, message)
            repo.edit_pull(target, body=f"{target.body}\n\n{body}" if body else None)
        self.note(f"  {label(target)}: {message!r}" + (f", described as {body!r}" if body else ""))
        return target

    def declare(self, target, edits, title, trailers):
        """Commits a repair, with its trailers in the message or in the description."""
        words = self.random.choice([(f"{title}\n\n{trailers}",), (title, trailers)])
        self.repairs.add(target := self.commit(target, edits, *words))
        return target

    def merge(self, pull):
        method = self.random.choice(["merge", "squash", "rebase"])
        squash_message = self.random.choice(["COMMIT_MESSAGES", "PR_BODY", "BLANK"])
        try:
            self._to_main(lambda: self.repo.merge(pull, method, squash_message=squash_message))
        except Conflict:  # its commits do not apply one by one
            method = "merge"
            self._to_main(lambda: self.repo.merge(pull, method))
        self.note(f"  {label(pull)} lands by {method}")
        return method

    def ci(self, target, faults=(), *, rerun=None, retried=False):
        """One attempt, in which these modules show these faults, and each bug shows."""
        story, shop = self.story, self.shop(target)
        run = story.start_ci(rerun or target)
        bugs = {module: "bug" for module in shop.tests if "bug" in shop.faults(module)}
        faults = dict(faults) | bugs
        tree = self.repo.store.commits[run.trigger.sha].tree
        url = f"{run.url}/attempts/{run.attempt}"
        failures = []
        for module, test in shop.tests.items():
            fault = faults.get(module)
            again = retried and fault not in (None, "bug")
            tries = [fault, None] if again else [fault]
            self.outcomes += [Outcome(module, one, tree, target, url, self.now) for one in tries]
            if fault:
                failures.append(failure_of(test, fault, self.random.random() < 0.3, retried=again))
        receipt = story.upload(run, *failures, tests=list(shop.tests.values()))
        owned = {one.test for one in receipt.owned}
        passed = all(one.retried or one.test in owned for one in failures)
        run.finish("success" if passed else "failure")
        self._tested.add((target, run.trigger.head))
        if faults:
            self.note(f"  CI on {label(target)} ({url.partition('/runs/')[2]}): {faults}")
        return run

    def catch_up(self):
        """Every new head gets a run in which no flake shows, until the App's queue is empty."""
        self._test_new_heads()
        self.story.settle()
        while self._test_new_heads():  # the App pushes too
            self.story.settle()

    def serve(self):
        """The runner does every job that waits. Says whether there was one."""
        runs = [run for run in self.repo.dispatched if run not in self._served]
        for run in runs:
            self._served.add(run)
            self._work(ShopRunner(self.story, run))
        if runs:
            self.catch_up()
        return bool(runs)

    def _test_new_heads(self):
        self.released |= self.shop(MAIN).tests.keys()
        for pull in self.pulls:
            if not self.repo.mergeable(pull) and self.is_ours(pull):
                self.note(f"  {label(pull)} conflicts, and is closed")
                self.repo.close_pull(pull)
        heads = {MAIN: self.repo.tips[MAIN]}
        heads |= {pull: pull.head for pull in self.pulls if self.repo.mergeable(pull)}
        return [self.ci(one) for one, head in heads.items() if (one, head) not in self._tested]

    def _to_main(self, push):
        start = self.repo.tips[MAIN]
        push()
        commit = self.repo.tips[MAIN]
        while commit != start:
            parent = self.repo.store.commits[commit].parents[0]
            before, after = Shop.at(self.repo, parent), Shop.at(self.repo, commit)
            if any(before.faults(module) != after.faults(module) for module in before.tests):
                self.undoable.append(commit)
            commit = parent

    def _work(self, runner):
        try:
            runner.claim()
        except AppError as refusal:
            if refusal.status != 409:
                raise
            self.note(f"  the runner is too late: {refusal}")
            runner.run.finish("failure")
        else:
            self.note(f"  the runner: {runner.work()}")
            self.reproduced += [(self.now, fix) for fix in runner.reproduced]
            self.measured |= runner.showed
