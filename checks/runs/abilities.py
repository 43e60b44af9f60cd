"""What Flakewarden can have a test framework do."""

from enum import Flag, auto


class Ability(Flag):
    SEE_RETRIES = auto()  # our record of its run holds each failed try
    SELECT = auto()  # run one test, alone or in its suite; a --command cannot
    RUN_AFTER = auto()  # run chosen tests first, in one process
    TWICE = auto()  # run the test twice in one process
    SHUFFLE = auto()  # order the suite by a seed
    PRELOAD = auto()  # load a shim of its language into the tests' process
    START_TOGETHER = auto()  # hold each copy of a run until all have reached the test
    SEED_HASHES = auto()  # take the order of sets from PYTHONHASHSEED
    TRACE_STATE = auto()  # list what tests leave behind, and undo a part of it
    FORK = auto()  # load the tests once, and make each run in a fork of that process


NONE = Ability(0)
# What can be tried on a command that is run as it stands, which may start anything.
OF_ANY_COMMAND = Ability.SEED_HASHES
