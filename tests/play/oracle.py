"""What has to hold whenever the App's queue is empty. It uses none of the App's rules."""

import difflib
import json
import re
from collections import defaultdict

from tests.play.shop import cause_of, error_of, module_of
from tests.play.world import MAIN, label
from tests.stories.driver import DECISIONS, LEASES

# A rate, and the runs that it calls for, change with every run. No check is posted for that alone.
_COUNTS = re.compile(r"failed \d+ of \d+ runs?|runs=\d+")
# Nor is every pull request's check, when a test that is red already fails once more.
_SAMPLE = re.compile(
    r"\w+Error: [^`]*"  # what its latest failure said
    r"|It failed in \[.*?(\(`linux`\)|same commit|first time)\."
    r"|\d+ failures? \(\[run .*?(\)|more)\)"
)


def is_green(check):
    return check.conclusion in ("success", "neutral")


def gist(check):
    return _gist(check.conclusion, check.title, check.summary)


def _gist(conclusion, title, summary):
    return [str(conclusion), title, *_COUNTS.sub("", summary).splitlines()]


class Oracle:
    def __init__(self, world):
        self.world = world
        self._runs = {}  # a decision names failures by the App's ids: the CI run of each

    def hold(self):
        world = self.world
        for target in world.targets:
            check = world.story.check(target)
            status = world.story.status("" if target == MAIN else f"pull={target.number}")
            for one in (*status["suspects"], *status["unconfirmed"], *status["elsewhere"]):
                self._runs |= {row["id"]: row["failed_in"]["url"] for row in one["failures"]}
            self._is_current(target, check, status)
            self._blames_no_mended_bug(target, check, status)
            if is_green(check):
                self._is_earned(target, check)

    def _is_current(self, target, check, status):
        """The posted check equals the API's verdict."""
        posted, now = gist(check), _gist(status["conclusion"], status["title"], status["summary"])
        if target != MAIN:
            posted, now = ([_SAMPLE.sub("", line) for line in text] for text in (posted, now))
        assert posted == now, "\n".join(
            [f"the check of {label(target)} (-) is not the API's (+):", *difflib.ndiff(posted, now)]
        )

    def _blames_no_mended_bug(self, target, check, status):
        """Plain breakage leaves nothing behind. A follower could lease it, and so never tell."""
        shop = self.world.shop(target)
        bugs = {(one.module, one.url) for one in self.world.outcomes if one.fault == "bug"}
        for suspect in status["suspects"]:
            module = module_of(suspect["test"])
            if module in shop.tests and "bug" not in shop.faults(module):
                held = {(module, row["failed_in"]["url"]) for row in suspect["failures"]} & bugs
                assert not held, f"{label(target)} holds the mended {held}:\n\n{check.summary}"

    def _is_earned(self, target, check):
        """No indicted failure ends green without a fix, a lease or a decision."""
        world = self.world
        repair = target in world.repairs if world.is_ours(target) else target != MAIN
        standing = list(self._standing(target))
        # A repair answers only for its own suspects, and still has to say that others are red.
        others = {failed.module for failed, wide in standing if wide}
        others |= {failed.module for failed, _ in standing if failed.kind in world.measured}
        for failed, _ in standing:
            excused = repair and failed.module in others and " red" in check.title
            assert excused, (
                f"{label(target)} is green, and nothing settles the {failed.fault} of "
                f"{failed.module} in {failed.url}:\n\n{check.title}\n\n{check.summary}"
            )

    def _standing(self, target):
        """The unsettled failures that concern the target, and whether each concerns everyone."""
        shop = self.world.shop(target)
        standing = [one for one in self._indicted() if not self._is_settled(one[0], shop)]
        for failed, places in standing:
            twice = any(
                other.kind == failed.kind and places.isdisjoint(elsewhere)
                for other, elsewhere in standing
            )
            wide = twice or any(place == MAIN or place.merged for place in places)
            if wide or target in places:
                yield failed, wide

    def _indicted(self):
        """Each failure that has a pass on its tree, with the places of both."""
        passes = defaultdict(set)
        for one in self.world.outcomes:
            if not one.fault:
                passes[one.module, one.tree].add(one.where)
        for one in self.world.outcomes:
            if one.fault and (places := passes.get((one.module, one.tree))):
                yield one, {one.where, *places}

    def _is_settled(self, failed, shop):
        draft = failed.module not in self.world.released and failed.module not in shop.tests
        ways = self._is_fixed, self._is_leased, self._is_decided
        return draft or any(way(failed, shop) for way in ways)

    def _is_fixed(self, failed, shop):
        """A runner saw a fix end it. That fix, or some of it, is in the code."""
        module, gone = failed.module, failed.fault not in shop.faults(failed.module)
        lines = set(shop.files.get(cause_of(module), "").splitlines())
        return any(
            fix.kind == failed.kind and (gone or (failed.at < at and not fix.removed <= lines))
            for at, fix in self.world.reproduced
        )

    def _is_leased(self, failed, shop):
        return any(
            module_of(row["test_id"]) == failed.module
            and row["expires_on"] >= str(self.world.now.date())
            and any(error_of(failed.fault) in place for place in row["locations"])
            for row in _rows(shop, LEASES, "leases")
        )

    def _is_decided(self, failed, shop):
        rows = _rows(shop, DECISIONS, "decisions")
        own = [
            row for row in rows if "run" not in row and module_of(row["test_id"]) == failed.module
        ]
        runs = [self._runs.get(id) for row in own for id in row.get("failures", ())]
        return failed.url in (*runs, *(row.get("run") for row in rows))


def _rows(shop, path, key):
    return json.loads(shop.files[path])[key] if path in shop.files else []
