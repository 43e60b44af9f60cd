"""Orders of a suite that put as many new pairs of tests side by side as they can."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import count

from flakewarden.checks.identity.ids import TestId

_Tree = dict[str, "_Tree"]  # a test's whole name leads to an empty one


def other_orders(tests: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Endlessly. Each order keeps a file, a group and a test's cases together, as frameworks need.

    Among n siblings, n orders (n + 1 if that is odd) put each right after each other one, and
    each first. No test in between can then undo what a polluter did. A shuffle gets there by luck.
    """
    root: _Tree = {}
    for test in tests:
        name, node = TestId.parse(test), root
        for part in (name.project, name.container, *name.path):
            node = node.setdefault(f" {part}", {})
        node[test] = {}
    widest = _widest(root)
    for square in count():
        mixed = _mixed(root, square)
        yield from (tuple(_walk(mixed, turn)) for turn in range(widest + widest % 2))


def groups_of(order: Sequence[str]) -> list[list[str]]:
    """The tests of each class, and those of each file that are in none."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for test in order:
        name = TestId.parse(test)
        groups.setdefault((name.container, *name.path[:-1]), []).append(test)
    return list(groups.values())


def _mixed(node: _Tree, square: int) -> _Tree:
    """So that the first orders are unlike the suite's own, and the same at every hunt."""
    keys = sorted(node, key=lambda key: sha256(f"{square}{key}".encode(errors="replace")).digest())
    return {key: _mixed(node[key], square) for key in keys}


def _widest(node: _Tree) -> int:
    return max([len(node), *map(_widest, node.values())])


def _walk(node: _Tree, turn: int) -> Iterator[str]:
    keys = list(node)
    for place in _row(len(keys), turn):
        child = node[keys[place]]
        yield from _walk(child, turn) if child else (keys[place],)


def _row(size: int, turn: int) -> Iterator[int]:
    """A row of a Williams square: 0, 1, -1, 2, -2 and so on, plus the turn."""
    even = size + size % 2
    places = ((turn + (step + 1) // 2 * (1 if step % 2 else -1)) % even for step in range(even))
    return (place for place in places if place < size)
