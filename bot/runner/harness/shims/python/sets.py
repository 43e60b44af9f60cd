"""Lines that take a set's items in turn. Undone, a line takes them in a passing run's order.

No hook sees a set being iterated, so the project's modules are rewritten as they are imported.
"""

from __future__ import annotations

import ast
import builtins
import importlib.machinery
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from .sites import ORDERS, Shim, here, is_project
from .wrapping import wrap

_HOOK = "__flakewarden_ordered__"
# Those that keep the order of what they are given, or let it settle a tie.
_TAKERS = frozenset(
    """
    OrderedDict Counter array chain combinations cycle deque dict enumerate extend filter format
    from_iterable fromkeys islice iter join list map max min permutations product reduce repr
    sample sorted str sum tuple zip zip_longest
    """.split()  # noqa: SIM905
)
_ADDRESS = re.compile(r"0x[0-9a-f]+")
_MOST_ORDERS, _MOST_ITEMS = 50, 2000


def _text(item: Any) -> str:
    """The same for an item under any hash seed."""
    if isinstance(item, (set, frozenset)):
        return str(sorted(map(_text, item)))
    if isinstance(item, tuple):
        return str([*map(_text, item)])
    try:
        return _ADDRESS.sub("", repr(item))
    except Exception:
        return type(item).__name__


def _digest(item: Any) -> int:
    return zlib.crc32(_text(item).encode(errors="replace"))


def _in_order(items: Any, known: list[list[int]]) -> list[Any]:
    """As a passing run had them. Sorted, if there was none or it never had this set here."""
    digests = sorted(map(_digest, items))
    order = next((one for one in known if sorted(one) == digests), None)
    if order is None:
        return sorted(items, key=_text)
    ranks = {digest: rank for rank, digest in enumerate(order)}
    return sorted(items, key=lambda item: ranks[_digest(item)])


def _stand_in(real: Any, order: list[Any]) -> Any:
    class Ordered(set):  # type: ignore[type-arg]
        def __iter__(self) -> Iterator[Any]:
            return iter(order)

        def __repr__(self) -> str:
            items = f"{{{repr(order)[1:-1]}}}"
            return items if type(real) is set else f"{type(real).__name__}({items})"

        def pop(self) -> Any:
            real.remove(order[0])
            return order[0]

    return Ordered(order)


def _ordered(value: Any, name: str) -> Any:
    kind: Any = type(value)
    is_set = getattr(kind, "__iter__", None) in (set.__iter__, frozenset.__iter__)
    if not is_set or not 1 < len(value) <= _MOST_ITEMS or not (site := here("set")):
        return value
    site.told["name"] = site.told["name"] or name
    seen, order = site.told.get("orders", []), [*map(_digest, value)]
    site.note(orders=seen if order in seen or len(seen) == _MOST_ORDERS else [*seen, order])
    if not site.is_undone:
        return value
    return _stand_in(value, _in_order(value, ORDERS["orders"].get(site.told["id"], [])))


class _Rewriter(ast.NodeTransformer):
    """Passes to `_ordered` whatever may be a set whose order is about to count."""

    def __init__(self) -> None:
        self._held: dict[str, str] = {}  # by the variables that pytest adds to an assertion

    def _written(self, node: ast.expr) -> str:
        """A dotted name as the source has it. Any other expression is left out of it."""
        if isinstance(node, ast.Attribute):
            return f"{self._written(node.value)}.{node.attr}"
        if not isinstance(node, ast.Name):
            return ""
        return self._held.get(node.id, node.id)

    def _watched(self, node: ast.expr) -> ast.expr:
        if isinstance(node, (ast.Starred, ast.Constant, ast.List, ast.Tuple, ast.GeneratorExp)):
            return node
        name = self._written(node)
        arguments = [node, ast.Constant(name if name[:1] not in "." else "a set")]
        return ast.copy_location(ast.Call(ast.Name(_HOOK, ast.Load()), arguments, []), node)

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.Assign) and (held := getattr(node.targets[0], "id", ""))[:1] == "@":
            self._held[held] = self._written(node.value)
        if isinstance(node, (ast.For, ast.comprehension)):
            node.iter = self._watched(node.iter)
        elif isinstance(node, ast.Call):
            self._visit_call(node)
        elif _takes_its_value_in_turn(node):
            node.value = self._watched(node.value)
        return node

    def _visit_call(self, node: ast.Call) -> None:
        called: Any = node.func
        name = getattr(called, "attr", None) or self._written(called).rpartition(".")[2]
        if name in _TAKERS:
            node.args = [self._watched(one) for one in node.args]
        elif name == "pop" and isinstance(called, ast.Attribute) and not node.args:
            called.value = self._watched(called.value)


def _takes_its_value_in_turn(node: Any) -> bool:
    if isinstance(node, ast.Assign):
        return isinstance(node.targets[0], (ast.Tuple, ast.List))
    if isinstance(node, ast.Starred):
        return isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.AugAssign):
        return isinstance(node.op, ast.Add)
    return isinstance(node, (ast.YieldFrom, ast.FormattedValue))


def _rewrite(tree: ast.Module) -> ast.Module:
    _Rewriter().visit(tree)
    return ast.fix_missing_locations(tree)


def _get_code(real: Any, loader: Any, name: str) -> Any:
    if not is_project(path := loader.get_filename(name)):
        return real(loader, name)
    return compile(
        _rewrite(ast.parse(loader.get_data(path), path)), path, "exec", dont_inherit=True
    )


def _rewrite_asserts(real: Any, tree: Any, source: bytes, path: Any = None, *rest: Any) -> None:
    """After pytest's own rewriting, so that a failed assertion is worded as ever."""
    real(tree, source, path, *rest)
    if is_project(str(path)):
        _rewrite(tree)


def watch(shim: Shim) -> None:
    vars(builtins)[_HOOK] = _ordered
    sys.dont_write_bytecode = True
    wrap(importlib.machinery.SourceFileLoader, "get_code", _get_code)
    # pytest compiles test modules itself, and keeps them in a cache of its own.
    if rewriter := sys.modules.get("_pytest.assertion.rewrite"):
        wrap(rewriter, "rewrite_asserts", _rewrite_asserts)
        wrap(rewriter, "_read_pyc", lambda real, *arguments: None)
