"""Teams play at random against the real App, and none of them meets a dead end.

- From every red check, doing what it prints ends green (follower.py).
- No indicted failure ends green without a fix, a lease or a decision (oracle.py).
- Once the queue is empty, each posted check equals the API's verdict (oracle.py).

`TEST_PLAY=7:30` plays 30 moves from seed 7 instead, and `TEST_PLAY=100-199:30` a hundred seeds.
"""

import os

import pytest

from tests.play.game import RED, Reached, play
from tests.play.moves import DECK
from tests.stories.telling import telling

GAMES = [(117, 14), (119, 14), (4013, 4), (2, 1)]  # a seed, and its moves
# What those games reach between them. If a change leads them elsewhere, choose other seeds.
TO_REACH = {
    "move": {*DECK} - {"update_branch"},
    "red": {*RED} - {"beyond the fix"},
    "way": {"fix", "lease", "mend", "diagnose", "reproduce", "approve", "review"}
    | {"repair", "close", "close-run", "close-deleted"},
    "landing": {"merge", "squash", "rebase"},
}


def asked_for():
    seeds, _, steps = os.environ["TEST_PLAY"].partition(":")
    first, _, last = seeds.partition("-")
    return [(seed, int(steps or 20)) for seed in range(int(first), int(last or first) + 1)]


if os.environ.get("TEST_PLAY"):

    @pytest.mark.parametrize(("seed", "steps"), asked_for())
    def test_a_team_meets_no_dead_end(stage, seed, steps):
        with telling(stage) as begin:
            play(begin, seed, steps, Reached())

else:

    def test_teams_meet_no_dead_end(stage):
        reached = Reached()
        for seed, steps in GAMES:
            with telling(stage) as begin:
                play(begin, seed, steps, reached)
        missed = {group: kinds - reached.counts[group].keys() for group, kinds in TO_REACH.items()}
        assert not any(missed.values()), missed
