"""The names that one test has before and after some moves."""

from collections.abc import Iterable, Sequence

from flakewarden.checks.identity.trailers import Move


def oldest_name(test: str, moves: Sequence[Move]) -> str:
    """What the test was called before these moves, which come oldest first."""
    for move in reversed(moves):
        test = Move(move.new, move.old).apply(test) or test
    return test


def all_names(test: str, moves: Sequence[Move]) -> list[str]:
    """Each name that these moves give the test, oldest first."""
    names = [oldest_name(test, moves)]
    for move in moves:
        names.append(move.apply(names[-1]) or names[-1])
    return list(dict.fromkeys([*names, test]))


def moves_of(tests: Iterable[str], moves: Sequence[Move]) -> tuple[Move, ...]:
    """Those of the moves that rename one of the tests."""
    names = [name for test in tests for name in all_names(test, moves)]
    return tuple(move for move in dict.fromkeys(moves) if any(map(move.apply, names)))


def without_suite(move: Move, suite: str) -> Move:
    return Move(*(name.removeprefix(f"{suite}:") for name in (move.old, move.new)))
