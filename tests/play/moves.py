"""What a team does, at random. A move returns False where the repository leaves no room for it."""

import string

from flakewarden.bot.demo.standin import history
from tests.play.shop import FLAKES, TESTS, cause_of
from tests.play.world import MAIN, label

MOST_OPEN = 4
DECK = []


def move(times=1):
    """Puts a move into the deck, that many times."""

    def add(method):
        DECK.extend([method.__name__] * times)
        return method

    return add


class Moves:
    def __init__(self, world, follower):
        self.world, self.follower = world, follower
        self.repo, self.random = world.repo, world.random
        self._drafts = iter(string.ascii_lowercase)

    @move(3)
    def flake(self):
        """It fails, and passes on the same code: in a re-run, or in a retry."""
        target, shop, module = self._flaky_place()
        if not module:
            return False
        retried = self.random.random() < 0.4
        run = self.world.ci(
            target, {module: self.random.choice(shop.flakes(module))}, retried=retried
        )
        return retried or self.world.ci(target, rerun=run)

    @move()
    def flake_and_push(self):
        """It fails, and its author just pushes again."""
        target, shop, module = self._flaky_place()
        if not module:
            return False
        self.world.ci(target, {module: self.random.choice(shop.flakes(module))})
        return self.world.commit(target, self._docs(), "Write docs")

    @move()
    def outage(self):
        target = self.random.choice([MAIN, *self._pulls()])
        tests = list(self.world.shop(target).tests)
        down = self.random.sample(tests, self.random.randint(min(2, len(tests)), len(tests)))
        return self.world.ci(target, rerun=self.world.ci(target, dict.fromkeys(down, "outage")))

    @move()
    def write_docs(self):
        return self._has_room() and self.world.commit(None, self._docs(), "Write docs")

    @move()
    def edit_test_file(self):
        return self._edit(
            "Edit the file of", lambda shop, it: shop.edited(shop.file_of(it), self._number())
        )

    @move()
    def edit_cause(self):
        return self._edit(
            "Edit the cause of", lambda shop, it: shop.edited(cause_of(it), self._number())
        )

    @move(2)
    def add_flake(self):
        """A test gets a cause that it lacks, and mostly shows it at once."""
        target, shop, module = self._place(lambda shop, it: len(shop.flakes(it)) < len(FLAKES))
        if not module:
            return False
        flake = self.random.choice([one for one in FLAKES if one not in shop.flakes(module)])
        edits = shop.switched(module, True, flake)
        target = self.world.commit(target, edits, f"Add a flake to {module}: {flake}")
        return self.random.random() < 0.3 or self.world.ci(target, {module: flake}, retried=True)

    @move()
    def break_test(self):
        return self._edit("Break", lambda shop, it: shop.switched(it, True, "bug"))

    @move()
    def delete_test(self):
        return len(self.world.shop(MAIN).tests) > 2 and self._edit(
            "Delete", lambda shop, it: shop.without_test(it), repair=True
        )

    @move()
    def rename_silently(self):
        return self._edit(
            "Rename", lambda shop, it: shop.renamed(it, self._number())[0], repair=True
        )

    @move()
    def rename(self):
        target, shop, module = self._place(lambda shop, module: True)
        if not module:
            return False
        edits, new = shop.renamed(module, self._number())
        return self.world.declare(
            target, edits, f"Rename {module}", f"Flake-move: {shop.tests[module]} => {new}"
        )

    @move(2)
    def fix(self):
        return self._fix()

    @move()
    def fix_and_rename(self):
        return self._fix(rename=True)

    @move()
    def fix_in_vain(self):
        return self._fix(works=False)

    @move()
    def review_commit(self):
        """A fix is reproduced, and then changed."""
        pulls = [pull for pull in self._pulls() if pull.title.startswith("Fix ")]
        if not pulls:
            return False
        pull = self.random.choice(pulls)
        self.world.serve()
        edits = self.world.shop(pull).edited(cause_of(pull.title.split()[1]), self._number())
        return self.world.commit(pull, edits, "Answer the review")

    @move(2)
    def revert(self):
        """The latest commit that added or ended a fault."""
        world, repo = self.world, self.repo
        if not world.undoable:
            return False
        commit = world.undoable.pop()
        undone, tip = repo.store.commits[commit], repo.tips[MAIN]
        try:
            tree = history.apply(repo.store, tip, commit, undone.parents[0])
        except history.Conflict:
            return False
        before, after = repo.store.files(tip), repo.store.tree_files(tree)
        edits = {
            path: repo.store.blobs[after[path].id] if path in after else None
            for path in history.changed(before, after)
        }
        message = f'Revert "{undone.message.splitlines()[0]}"\n\nThis reverts commit {commit}.'
        target = self.random.choice([MAIN, None] if self._has_room() else [MAIN])
        return bool(edits) and world.commit(target, edits, message)

    @move()
    def draft_test(self):
        """A new test flakes in its pull request. Half of them are deleted there."""
        world, module = self.world, f"draft{next(self._drafts)}"
        if not self._has_room():
            return False
        edits = world.shop(MAIN).with_test(self.random.choice(list(TESTS)), module, "race")
        pull = world.commit(None, edits, f"Add {module}")
        world.ci(pull, {module: "race"}, retried=True)
        if self.random.random() < 0.5:
            world.catch_up()
            edits = world.shop(pull).without_test(module) | self._docs()
            world.commit(pull, edits, f"Delete {module}")
        return True

    @move()
    def ask_for_lease(self):
        """Its pull request stays open, for a later move to merge."""
        flaked = {one.module for one in self.world.outcomes if one.fault and one.where == MAIN}
        tests = [test for module, test in self.world.shop(MAIN).tests.items() if module in flaked]
        if not tests or not self._has_room():
            return False
        test, days = self.random.choice(tests), self.random.choice([3, 14])
        command = f"/flake lease {test} days={days} there is no time now"
        self.world.note(f"  {command}")
        return self.repo.comment(self.repo.open_issue("A flaky test"), "author", command)

    @move(3)
    def merge(self):
        return bool(self.world.pulls) and self.follower.land(self.random.choice(self.world.pulls))

    @move()
    def close_pull(self):
        if not self.world.pulls:
            return False
        pull = self.random.choice(self.world.pulls)
        self.world.note(f"  {label(pull)} is closed")
        return self.repo.close_pull(pull)

    @move()
    def update_branch(self):
        store, tip = self.repo.store, self.repo.tips[MAIN]
        pulls = [pull for pull in self._pulls() if tip not in history.ancestors(store, pull.head)]
        if not pulls:
            return False
        pull, method = self.random.choice(pulls), self.random.choice(["merge", "rebase"])
        try:
            self.repo.update_branch(pull, method)
        except history.Conflict:
            return False
        return self.world.note(f"  {label(pull)} is updated by {method}")

    @move(2)
    def run_jobs(self):
        return self.world.serve()

    @move(2)
    def wait(self):
        days = self.random.choice([2, 16, 16])
        self.world.note(f"  {days} days pass")
        return self.world.story.advance(days=days)

    def _fix(self, rename=False, works=True):
        target, shop, module = self._place(lambda shop, module: shop.flakes(module))
        if not module:
            return False
        test, trailers = shop.tests[module], []
        edits = shop.switched(module, False, *shop.flakes(module))
        edits = edits if works else shop.edited(cause_of(module), self._number())
        if rename:
            more, new = shop.renamed(module, self._number())
            edits, trailers = edits | more, [f"Flake-move: {test} => {new}"]
            test = self.random.choice([test, new])
        trailers += [f"Flake-cause: {test} => {cause_of(module)}", "Flake-mechanism: randomness"]
        return self.world.declare(target, edits, f"Fix {module}", "\n".join(trailers))

    def _edit(self, verb, edit, repair=False):
        target, shop, module = self._place(lambda shop, module: True)
        edits = module and edit(shop, module)
        if not edits or edits.items() <= shop.files.items():
            return False
        target = self.world.commit(target, edits, f"{verb} {module}")
        self.world.repairs.update([target] * repair)
        return True

    def _place(self, fits):
        """Where a commit goes: to the default branch, an open pull request, or a new one (None)."""
        pulls = self._pulls()
        places = [MAIN, *[None, None] * self._has_room(), *self.random.sample(pulls, bool(pulls))]
        target = self.random.choice(places)
        shop = self.world.shop(target or MAIN)
        return target, shop, self._module(shop, fits)

    def _flaky_place(self):
        target = self.random.choice([MAIN, *self._pulls()])
        shop = self.world.shop(target)
        return (
            target,
            shop,
            self._module(shop, lambda shop, it: shop.flakes(it) and "bug" not in shop.faults(it)),
        )

    def _module(self, shop, fits):
        """Most often one that has failed, since cases arise where moves meet on one test."""
        failed = {one.module for one in self.world.outcomes if one.fault in FLAKES}
        modules = [module for module in shop.tests if fits(shop, module)]
        weights = [5 if module in failed else 1 for module in modules]
        return self.random.choices(modules, weights)[0] if modules else None

    def _pulls(self):
        """Those that people push to."""
        return [pull for pull in self.world.pulls if self.world.is_ours(pull)]

    def _has_room(self):
        return len(self.world.pulls) < MOST_OPEN

    def _number(self):
        return next(self.world.numbers)

    def _docs(self):
        return {f"docs/{self._number()}.md": "Words.\n"}
