"""The objects that tests' own code builds once, and then shares among them."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, callee, functions_in, is_product

# How the kinds of expression that make a new object end.
BUILT = ("call", "list", "dictionary", "set", "generator_expression", "comprehension")
_HELD = ("value", "iterator", "random", "file", "folder", "statement")


class Shared(NamedTuple):
    """An object of a module or a class."""

    module: Module
    name: str  # as a test writes it: `cart` or `self.cart`
    home: Node  # the module, the class or the hook in whose body it is built
    statements: list[Node]  # that build it

    @property
    def word(self) -> str:
        return self.name.removeprefix("self.")

    @property
    def cls(self) -> Node | None:
        return self.home if self.home.type == tree.CLASS else tree.around(self.home, tree.CLASS)

    @property
    def value(self) -> Node:
        return tree.field(tree.parts(self.statements[0])[0], "right")

    @property
    def is_data(self) -> bool:
        return self.value.type != "call" or callee(self.module, self.value) in ("dict", "list")

    def uses(self, code: Node) -> list[Node]:
        """Where the code refers to it."""
        module = self.module
        if self.cls:
            owners = ("self", "cls", "self.__class__", "type(self)", module.name(self.cls))
            spellings = {f"{owner}.{self.word}" for owner in owners}
            found = [one for one in tree.nodes(code) if one.type == "attribute"]
            found = [one for one in found if module.text(one) in spellings]
            if code.parent != self.home.child_by_field_name("body") or self.home != self.cls:
                return found
            if tree.undecorated(code).type == tree.FUNCTION:
                return found
        elif code.type == tree.FUNCTION and self.word in names.locals_of(module, code):
            return []
        return names.places_of(module, self.word, code)

    def users(self) -> list[Function]:
        found = functions_in(self.module, self.cls or self.module.root)
        return [one for one in found if one.node != self.home and self.uses(one.node)]

    @property
    def is_only_in_functions(self) -> bool:
        """Whether no decorator, default or other object is made from it."""
        bodies = (
            tree.field(one.node, "body") for one in functions_in(self.module, self.module.root)
        )
        places = [*self.statements, *bodies]
        uses = self.uses(self.cls or self.module.root)
        return all(any(tree.holds(place, use) for place in places) for use in uses)

    def is_handed_on(self, user: Function) -> bool:
        """Whether other code that this test may run works on the shared one too."""
        if not self.is_data and not self.is_only_in_functions:
            return True
        others = (one for one in self.users() if not one.is_test and one != user)
        return any(not one.fixture or one.name in self.module.names(user.node) for one in others)

    def renamed(self, code: Node, name: str) -> list[Edit]:
        found = self.uses(code)
        return [self.module.replace(one, name) for one in found if self.module.text(one) != name]

    def building(self, name: str) -> list[str] | None:
        """The lines that build another under this name."""
        lines = []
        for one in self.statements:
            edits = self.renamed(one, name)
            taken = {edit.start for edit in edits}
            for mention, node in names.mentions(self.module, one):
                if node.start_byte in taken or mention in (self.name, self.word):
                    continue
                if mention.startswith("self."):
                    edits.append(self.module.replace(node, mention))
                elif mention in names.bound(self.module, *self._others()):
                    if self.home != self.cls:
                        return None
                    edits.append(self.module.replace(node, f"self.{mention}"))
            if (some := hooks.lines_of(self.module, one, edits)) is None:
                return None
            lines += some
        return lines

    def _others(self) -> list[Node]:
        """What else its class or hook binds. A module's names are in reach everywhere."""
        found = [] if self.home.type == "module" else tree.body(self.home)
        return [one for one in found if one not in self.statements and tree.assignment(one)]


def _built_in(module: Module, home: Node, name: str) -> Shared | None:
    shared, steps = Shared(module, name, home, []), tree.body(home)
    for step in steps:
        sides, found = tree.assignment(step), shared.uses(step)
        if not shared.statements:
            if sides and sides[0] in found:
                shared.statements.append(step)
        elif found and _works_on(step, found):
            shared.statements.append(step)
    return shared if shared.statements else None


def _works_on(step: Node, uses: list[Node]) -> bool:
    """Whether it goes on building the object, as `cart.add(1)` does."""
    if step.type == "for_statement":
        return any(_works_on(one, uses) for one in tree.body(step))
    sides = tree.assignment(step)
    subject = sides[0] if sides else tree.call(step)
    return bool(subject and any(one.start_byte == subject.start_byte for one in uses))


def shared_as(user: Function, name: str) -> Shared | None:
    """What a test means by this name, if that is built once."""
    module = user.module
    homes: list[Node | None] = [module.root]
    if name.startswith("self."):
        classes = module.lineage(user.cls) if user.cls else []
        homes = [one for cls in classes for one in (module.member(cls, *hooks.PER_CLASS), cls)]
    elif name in names.locals_of(module, user.node):
        return None
    found = (_built_in(module, home, name) for home in homes if home)
    return next((one for one in found if one and one.value.type.endswith(BUILT)), None)


def suspected(leak: Leak) -> list[str]:
    """The names under which the tests may hold the state, the likeliest first."""
    found = []
    if leak.clues and leak.clues.module_file in (leak.module.path, leak.victim.module.path):
        path = [step.name for step in leak.clues.path]
        found += [*path[:1], *(f"self.{name}" for name in path[1:2])]
    if leak.clues and leak.clues.fixture:
        found.append(leak.clues.fixture.name)
    return found or at_hand(leak)


def at_hand(leak: Leak) -> list[str]:
    """The names that the leaking statement works on, itself or under other names."""
    if not (statement := leak.statement):
        return []
    found = [name for name, _ in names.mentions(leak.module, statement)]
    if leak.maker:
        own = tree.step_of(statement, leak.maker.node)
        for step in reversed(tree.body(leak.maker.node)):
            if step.start_byte <= own.start_byte and names.bound(leak.module, step) & {*found}:
                found += [name for name, _ in names.mentions(leak.module, step)]
    return list(dict.fromkeys(found))


def may_be_held(leak: Leak) -> bool:
    """Whether an object of the tests could hold the state."""
    if not (clues := leak.clues):
        return True
    is_elsewhere = clues.module and (not clues.module_file or is_product(clues.module_file))
    return clues.what in _HELD and not is_elsewhere


def shared_objects(leak: Leak) -> Iterator[Shared]:
    for name in suspected(leak) if may_be_held(leak) else ():
        found = shared_as(leak.victim, name)
        if found and (leak.clues or found.uses(leak.victim.node)):
            yield found


def shared_fixtures(leak: Leak) -> Iterator[Function]:
    """Those that outlive a test, and that the maker gets, itself or through others."""
    if not leak.maker:
        return
    asked = leak.module.parameters(leak.maker.node)
    held = (name for name in suspected(leak) if leak.clues or name in asked)
    yield from leak.project.wide_fixtures(held, leak.maker)
