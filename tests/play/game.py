"""One seed's play, and the tally of what the plays have reached."""

import re
from collections import Counter, defaultdict
from functools import partial
from random import Random

from tests.play.follower import Follower
from tests.play.moves import DECK, Moves
from tests.play.oracle import Oracle, is_green
from tests.play.shop import TESTS, first_files
from tests.play.world import World
from tests.stories.driver import RUNNER

_STARTS = ("workflow_run.requested", "workflow_run.in_progress")
# The kinds of red state, by the words that show them.
RED = {
    "unowned": r"Nobody owns it",
    "own to a pull request": r"only this pull request",
    "lease expired": r"Its lease is invalid",
    "outside its lease": r"lease does not cover",
    "outage": r"/flake close run=",
    "deleted": r"This pull request removes it|It no longer runs",
    "fix refused": r"Refused at",
    "fix changed or reverted": r"causes have changed|has been reverted",
    "recurred": r"has recurred",
    "beyond the fix": r"fix does not explain|fix cannot explain",
    "awaits approval": r"It awaits",
}


class Reached:
    """Counts of moves, of red states and of ways on, by kind."""

    def __init__(self):
        self.counts = defaultdict(Counter)

    def add(self, group, kind):
        self.counts[group][kind] += 1

    def red(self, check):
        self.add("all", "red states")
        for kind, words in RED.items():
            if re.search(words, check.summary):
                self.add("red", kind)

    def pick(self, random, ways):
        kind = random.choice(sorted({way.kind for way in ways}))
        self.add("way", kind)
        return random.choice([way for way in ways if way.kind == kind])


def play(begin, seed, steps, reached):
    """Plays that many moves. Red checks are followed now and then, and all of them at the end."""
    random = Random(seed)
    modules = random.sample([module for some in TESTS.values() for module in some], 3)
    files = first_files(dict(zip(modules, ["race", "race", "stall"], strict=True)))
    story = begin(RUNNER | files, unasked=_leans_on_runner(seed))
    story.order = partial(_delivered, Random(seed))
    world = World(story, random)
    try:
        _play(world, seed, steps, reached)
    except Exception as error:
        error.add_note("\n".join(["", *world.log, "", f"To replay: TEST_PLAY={seed}:{steps}"]))
        raise


def _leans_on_runner(seed):
    """Whether the team has unasked diagnoses, and asks for repairs."""
    return seed % 2 == 0


def _delivered(random, batch):
    """Webhooks come in any order. A CI run here is over at once, so only its end is told."""
    told = [one for one in batch if one.name not in _STARTS]
    return random.sample(told, len(told))


def _play(world, seed, steps, reached):
    random, oracle = world.random, Oracle(world)
    follower = Follower(world, oracle, reached, _leans_on_runner(seed))
    moves, zeal = Moves(world, follower), random.choice([0.1, 0.3, 0.6])
    deck = ["flake", *(name for _ in range(steps) for name in random.sample(DECK, len(DECK)))]
    world.catch_up()
    for step in range(1, steps + 1):
        random.seed(f"{seed} {step}")  # so that one more choice in a step changes no other's
        reached.add("move", _draw(deck, moves, step))
        world.catch_up()
        oracle.hold()
        red = [one for one in world.targets if not is_green(world.story.check(one))]
        if red and random.random() < zeal:
            follower.follow(random.choice(red))
    world.note("The end.")
    for target in world.targets:
        follower.follow(target)


def _draw(deck, moves, step):
    """Makes the deck's first move that can be made. Those that cannot wait for their chance."""
    for name in deck:
        moves.world.note(f"{step}. {name}")
        if getattr(moves, name)() is not False:
            deck.remove(name)
            return name
        moves.world.log.pop()
    raise AssertionError("no move can be made")
