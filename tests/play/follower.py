"""Someone who meets a red check, and does only what it prints.

They know their own code, so they can fill in a blank, and can tell whether there is a flake to fix.
What is red, and what to do about it, they take from the text alone.
"""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.play.oracle import gist, is_green
from tests.play.shop import cause_of, module_of
from tests.play.world import MAIN, label

MOST_STEPS = 20  # for one check
MOST_NESTED = 5  # pull requests that wait for one another
LATER = object()  # said by a way that only prepares another, so the check may stay as it is

_TEST = re.compile(r"tests/\w+\.py::\w+")
_COMMAND = re.compile(r"^(/flake .*)$|`(/flake [^`]*)`(?! was asked)", re.MULTILINE)
_CAUSE = re.compile(r"^Flake-cause: .*", re.MULTILINE)
_MECHANISM = re.compile(r"^Flake-mechanism: .*", re.MULTILINE)
_MOVE = re.compile(r"`(Flake-move: [^`]*)`")
_MEND = re.compile(r"[Mm]end (or revert )?th\w+ change")
_FIX_AGAIN = "push a fix with which the test runs and passes"
_ISSUE = re.compile(r"commenting on \[issue (\d+)\]")
_CONDITIONS = re.compile(r"^/flake reproduce (\S+) (.*)", re.MULTILINE)
_NOT_BLOCKING = ("Red, but not", "Owned", "Explained", "Unconfirmed", "Notes", "Flaky in")


class Way(NamedTuple):
    kind: str
    words: str
    take: Callable[[], object]


class Follower:
    def __init__(self, world, oracle, reached, by_runner):
        self.world, self.oracle, self.reached = world, oracle, reached
        self.story, self.repo = world.story, world.repo
        self._issue = None  # for commands about the default branch
        self._following = []
        self._by_runner = by_runner
        self._conditions = {}  # that a diagnosis gave, by test

    def follow(self, target, claiming=False):
        """Takes printed ways on until the check no longer fails, or its pull request has gone.

        Whoever is `claiming` a fix there also sees that claim through, on a green check too.
        """
        assert len(self._following) < MOST_NESTED, self._stuck(target, "each way needs another")
        self._following.append(target)
        taken, last = Counter(), None
        while text := self._to_follow(target, claiming):
            check = self.story.check(target)
            assert gist(check) != last, self._stuck(target, "the last way has changed nothing")
            assert taken.total() < MOST_STEPS, self._stuck(target, "its ways lead nowhere")
            ways = self._ways(target, text)
            if not is_green(check):
                self.reached.red(check)
            elif not (ways := [one for one in ways if not taken[one.words]]):
                break
            way = self._choose(target, [one for one in ways if not taken[one.words]] or ways)
            taken[way.words] += 1
            assert taken[way.words] <= 2, self._stuck(target, f"{way.words} goes round in a loop")
            last = gist(check)
            if way.take() is LATER:
                last = None
        self._following.pop()

    def land(self, pull, claiming=False):
        """Follows its check, and merges it."""
        if pull in self._following:
            return None if pull is self._following[-1] else LATER
        self.follow(pull, claiming)
        if pull.open:
            self.reached.add("landing", self.world.merge(pull))
            self._catch_up()
        return None

    def _to_follow(self, target, claiming=False):
        self._serve()
        if target != MAIN and not target.open:
            return ""
        check = self.story.check(target)
        if not is_green(check):
            return check.summary
        sections = check.summary.split("### ") if claiming else ()
        return "### ".join(one for one in sections if one.startswith("Claimed fix"))

    def _serve(self):
        while self.world.serve():
            self.oracle.hold()

    def _catch_up(self):
        self.world.catch_up()
        self.oracle.hold()

    def _stuck(self, target, why):
        return f"{label(target)} is a dead end: {why}.\n\n{self.story.summary(target)}"

    def _choose(self, target, ways):
        assert ways, self._stuck(target, "nothing that is printed can be done")
        way = self.reached.pick(self.world.random, ways)
        self.world.note(f" {label(target)} prints: {way.words}")
        return way

    def _ways(self, target, text, place=None):
        sections = [one for one in text.split("### ") if not one.startswith(_NOT_BLOCKING)]
        return [
            way
            for section in sections
            for way in (*self._commands(target, section, place), *self._changes(target, section))
        ]

    def _commands(self, target, text, place):
        if issue := _ISSUE.search(text):
            issue = self.repo.issue(int(issue[1]))
            yield Way("issue", f"issue {issue.number}", partial(self._read_issue, target, issue))
        for found in _COMMAND.finditer(text):
            printed = found[1] or found[2]
            kind = printed.split()[1]
            kind += "-run" * (" run=" in printed) + "-deleted" * ("coverage_lost" in printed)
            if kind == "fix":
                continue  # one way with the trailers, which are printed beside it
            where = issue if issue and kind == "renew" else place or target
            for command in self._filled(target, printed, text):
                take = partial(self._comment, target, where, command)
                if kind == "close-deleted" and self._still_runs(target, command):
                    if "Or delete it" not in text:
                        continue
                    take = partial(self._delete, where, command)
                yield Way(kind, command, take)
        if "approves the pull request" in text:
            yield Way("review", "an approving review", partial(self._review, target, text))

    def _filled(self, target, printed, text):
        """The command with its blanks filled in, in each way that is true of the code."""
        tests = list(dict.fromkeys(_TEST.findall(text)))
        if printed.startswith("/flake status"):
            return []
        if "OLD => NEW" in printed:
            new = self.world.shop(target).tests.get(module_of(tests[0]), tests[0])
            return [printed.replace("OLD => NEW", f"{tests[0]} => {new}")] * (new != tests[0])
        if "<conditions>" in printed:
            known = self._conditions.get(tests[0])
            return [printed.replace("<conditions>", known)] if known else []
        if "To ask for them yourself" in text:  # which is for those who claim a fix
            return [printed] * (f"### Claimed fix: `{tests[0]}`" in self.story.summary(target))
        command = re.sub("<.*?>", "we have looked into it", printed)
        return [command.replace("TEST", test) for test in tests] if "TEST" in command else [command]

    def _changes(self, target, text):
        shop = self.world.shop(target)
        for cause in _CAUSE.findall(text):
            if shop.flakes(module := module_of(cause)):
                trailers = f"{cause}\n{_MECHANISM.search(text)[0]}"
                command = re.search(rf"/flake fix \S+::test_{module}\w*", text)
                yield Way("fix", cause, partial(self._fix, target, module, trailers, command))
        for trailer in _MOVE.findall(text):
            if len({*map(module_of, _TEST.findall(trailer))}) == 1:
                yield Way("move-trailer", trailer, partial(self._declare, target, trailer))
        for module in dict.fromkeys(map(module_of, _TEST.findall(text))):
            faults = shop.faults(module)
            if _FIX_AGAIN in text and faults:
                yield Way("fix-again", f"fix {module}", partial(self._mend, target, module, faults))
            if _MEND.search(text) and shop.has_bug(module):
                yield Way("mend", f"mend {module}", partial(self._mend, target, module, ["bug"]))

    def _comment(self, target, where, command):
        if where == MAIN:
            where = self._issue = self._issue or self.repo.open_issue("About our flaky tests")
        said = self.repo.comment(where, "maintainer" if "approve" in command else "author", command)
        self._catch_up()
        self._serve()
        replies = [one.body for one in where.comments if one.id > said.id]
        assert replies, self._stuck(target, f"{command} got no reply")
        reply = replies[-1]
        self.world.note(f"  the reply: {reply.splitlines()[0]}")
        assert not reply.startswith("Nothing"), self._stuck(target, f"{command} got {reply!r}")
        if number := re.match(r"#(\d+) ", reply):
            return self.land(self.repo.pull(int(number[1])))
        if command.startswith("/flake diagnose"):
            self._conditions |= _CONDITIONS.findall(reply)
            if self._to_follow(target, claiming=True) and (ways := self._ways(target, reply)):
                return self._choose(target, ways).take()
            return LATER
        return None

    def _read_issue(self, target, issue):
        return self._choose(target, self._ways(target, issue.body, issue)).take()

    def _review(self, pull, text):
        self.repo.review(pull, "maintainer" if "a maintainer" in text else "reviewer")
        self._catch_up()

    def _fix(self, target, module, trailers, command):
        """A team that leans on its runner takes `/flake fix` where that is offered."""
        if command and not self.world.shop(target).has_bug(module) and self._by_runner:
            self.reached.add("way", "repair")
            return self._comment(target, target, command[0])
        return self._fix_by_hand(target, module, trailers)

    def _fix_by_hand(self, target, module, trailers):
        trailers = trailers.replace("PATH", cause_of(module)).replace("MECHANISM", "randomness")
        where = self._place(target, module)
        shop = self.world.shop(where or MAIN)
        edits = shop.switched(module, False, *shop.flakes(module))
        self._see_through(self.world.declare(where, edits, f"Fix {module}", trailers))

    def _mend(self, target, module, faults):
        claimed = f"### Claimed fix: `{self.world.shop(target).tests.get(module)}`"
        where = self._place(target, module, claimed in self.story.summary(target))
        edits = self.world.shop(where or MAIN).switched(module, False, *faults)
        self._see_through(self.world.declare(where, edits, f"Mend {module}", ""))

    def _declare(self, target, trailer):
        where = target if self.world.is_ours(target) else None
        self._see_through(self.world.declare(where, {}, "Record a move", trailer))

    def _delete(self, issue, command):
        module = module_of(command)
        if module not in self.world.shop(MAIN).tests:
            return self._comment(MAIN, issue, command)
        pull = self.world.declare(
            None, self.world.shop(MAIN).without_test(module), f"Delete {module}", ""
        )
        self._catch_up()
        self._comment(pull, issue, command)
        return self.land(pull)

    def _still_runs(self, target, command):
        return _TEST.search(command)[0] in self.world.shop(target).tests.values()

    def _place(self, target, module, here=False):
        """The pull request itself or, if the default branch has the same test, often a new one."""
        if not self.world.is_ours(target):
            return None
        shops = self.world.shop(MAIN), self.world.shop(target)
        ours, theirs = (
            (it.tests.get(module), it.faults(module), it.has_bug(module)) for it in shops
        )
        return target if here or ours != theirs or self.world.random.random() < 0.3 else None

    def _see_through(self, pull):
        self._catch_up()
        self.land(pull, claiming=True)
