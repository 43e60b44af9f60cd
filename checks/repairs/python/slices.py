"""The statements by which one test sets state up, fit to stand in another."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.imports import meaning
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, called_name, callee

_IDLE = ("pass_statement", "global_statement", "return_statement")
_ONLY_READS = re.compile(r"""with open\([^,]*(?:, *["']r[bt]?["'])?\) as \w+:""")
_ASKS = re.compile(r"(?:^|\.)(?:exists|is(?:file|dir|_\w+)|has(?:_\w+)?|listdir|len)$")
_CHECKING = {
    *("print", "len", "str", "repr", "int", "float", "bool", "list", "tuple", "set", "dict"),
    *("type", "isinstance", "abs", "round", "sorted", "all", "any", "sum", "hasattr", "approx"),
    "id",
}


@dataclass
class Slice:
    """Some statements of a function or module, in their order."""

    module: Module
    steps: list[Node]
    acting: Sequence[Node] = ()  # assertions whose calls are wanted for what they do
    edits: list[Edit] = field(default_factory=list)

    def lines(self, wanted: set[str]) -> list[str] | None:
        """Its lines, without assertions, or names that neither it nor `wanted` has a use for."""
        read = names.read(self.module, *self.code())
        while True:
            found = [self._lines(step, wanted | read) for step in self.steps]
            if any(some is None for some in found):
                return None
            lines = [line for some in found for line in some or ()]
            # A line that was left out may have been the last to read a name.
            words = re.findall(r"\w+", "\n".join(lines))
            if not (idle := {name for name in read if words.count(name) == 1}):
                return lines
            read -= idle

    def code(self) -> Iterator[Node]:
        """What is left of its statements."""
        pending = self.steps[::-1]
        while pending:
            step = pending.pop()
            if self._is_dropped(step):
                yield from self._acts(step)
            elif _is_simple_block(step):
                yield from tree.parts(step)[:-1]
                pending += tree.body(step)[::-1]
            else:
                yield step

    def _is_dropped(self, step: Node) -> bool:
        if self.acting and all(goal.end_byte <= step.start_byte for goal in self.acting):
            return True  # the rest of the block that holds the last goal
        called = tree.call(step)
        is_talk = called and callee(self.module, called) == "print"
        if step.type == "for_statement" and _is_simple_block(step):
            return all(self._is_dropped(one) and not self._acts(one) for one in tree.body(step))
        return bool(is_talk) or step.type in _IDLE or names.is_assertion(self.module, step)

    def _acts(self, step: Node) -> list[Node]:
        return acts_in(self.module, step) if step in self.acting else []

    def _lines(self, step: Node, wanted: set[str]) -> list[str] | None:
        module = self.module
        if self._is_dropped(step):
            found = [
                hooks.lines_of(module, one, self.edits, keeps_text=True) for one in self._acts(step)
            ]
            return [line for some in found for line in some or ()]
        if _is_simple_block(step):
            inner = [self._lines(one, wanted) for one in tree.body(step)]
            colon = next(one for one in step.children if one.type == ":")
            header = hooks.lines_of(module, step, self.edits, colon.end_byte)
            if any(some is None for some in inner) or not header:
                return None
            lines = [line for some in inner for line in some or ()]
            is_wanted = lines or (step in self.acting and not _ONLY_READS.fullmatch(header[0]))
            return [*header, *hooks.deeper(lines or ["pass"])] if is_wanted else []
        if names.has_assertion(module, step):
            return None
        sides = tree.assignment(step)
        if sides and sides[0].type == "identifier" and module.text(sides[0]) not in wanted:
            is_act = sides[1].type in ("call", "await")
            is_act = is_act and not _ASKS.search(callee(module, sides[1]))
            return hooks.lines_of(module, sides[1], self.edits, keeps_text=True) if is_act else []
        return hooks.lines_of(
            module, step, [*self.edits, *_repeatable(module, step)], keeps_text=True
        )


def height(lines: Sequence[str]) -> int:
    return sum(1 + line.count("\n") for line in lines)


def _is_simple_block(step: Node) -> bool:
    return step.type in ("with_statement", "for_statement") and tree.parts(step)[-1].type == "block"


def _repeatable(module: Module, step: Node) -> list[Edit]:
    """A folder is there already when the setter has run."""
    called = tree.call(step)
    if not called or "exist_ok" in module.text(called):
        return []
    name = callee(module, called)
    end, comma = called.end_byte - 1, ", " * bool(tree.arguments(called))
    if name == "os.mkdir":
        return [
            module.replace(tree.parts(called)[0], "os.makedirs"),
            Edit(end, end, ", exist_ok=True"),
        ]
    is_mkdir = meaning(module, name) == "os.makedirs" or (name.endswith(".mkdir") and not comma)
    return [Edit(end, end, f"{comma}exist_ok=True")] * is_mkdir


def acts_in(module: Module, assertion: Node) -> list[Node]:
    """The outermost calls in an assertion that do more than check."""
    if assertion.child_by_field_name("body"):
        return []
    called = tree.call(assertion)
    found, pending = [], (tree.arguments(called) if called else tree.parts(assertion)[:1])[::-1]
    while pending:
        one = pending.pop()
        if one.type == "call" and called_name(module, one) not in _CHECKING:
            found.append(one)
        elif one.type != "lambda" and not one.type.endswith(("comprehension", "r_expression")):
            pending += tree.parts(one)[::-1]
    return found


def changes(module: Module, step: Node) -> set[str]:
    """The names that a statement binds, or whose objects it may change."""
    if names.is_assertion(module, step):
        return set()
    found = names.bound(module, step)
    if tree.is_definition(step):
        return {module.name(tree.undecorated(step))}
    for one in tree.nodes(step):
        if one.type in ("assignment", "augmented_assignment"):
            found |= _root(module, tree.field(one, "left"))
        elif called := tree.call(one):
            found |= _root(module, called)
            plain = (each for each in tree.arguments(called) if each.type == "identifier")
            found |= set(map(module.text, plain)) if "." not in callee(module, called) else set()
    return found


def _root(module: Module, node: Node) -> set[str]:
    mentions = names.mentions(module, node)
    return {name for name, one in mentions if one.start_byte == node.start_byte}


def sliced(
    module: Module,
    scope: Node,
    goals: Sequence[Node],
    is_also: Callable[[Node], bool] = lambda step: False,
) -> Slice:
    """The goals, and the earlier statements that build what they use or for which `is_also`."""
    kept: list[Node] = []
    needed: set[str] = set()
    own = names.bound(module, *tree.body(scope)) if scope.type != "module" else set()
    for step in reversed(tree.body(scope)):
        is_goal = any(tree.holds(step, goal) for goal in goals)
        if is_goal or (kept and (is_also(step) or changes(module, step) & needed)):
            kept.insert(0, step)
            code = Slice(module, [step], goals).code()
            needed |= names.read(module, *code) & own
    return Slice(module, kept, goals)


def effects(setter: Function, shared: set[str] | None) -> list[Node]:
    """Its statements that may change one of these objects, or anything."""
    module, found = setter.module, []
    for step in tree.body(setter.node):
        sides = tree.assignment(step)
        # `item = cart.add(1)` counts too.
        handled = names.used(module, sides[1]) if sides and sides[1].type == "call" else set()
        is_near = shared is None or (changes(module, step) | handled) & shared
        if is_near and not names.is_assertion(module, step):
            found.append(step)
    return found
