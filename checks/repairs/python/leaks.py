"""A diagnosis of leaked state, placed in the source."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from tree_sitter import Node

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.diagnosis.tracing.state_clues import PythonClues, python_clues
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.names import calls_in, is_assertion
from flakewarden.checks.repairs.python.project import (
    Function,
    Project,
    callee,
    is_product,
    tests_in,
)


@dataclass(frozen=True)
class Leak:
    """One piece of state that is left behind, and as much as is known of where."""

    project: Project
    victim: Function
    module: Module  # of the maker
    maker: Function | None  # the test, fixture or hook that leaves it; None at import
    statement: Node | None = None  # of the maker, or else of the module
    culprit: Culprit | None = None
    clues: PythonClues | None = None
    pries: bool = False  # a patch may name what is private to a library or a class

    @property
    def name(self) -> str:
        return self.culprit.name if self.culprit else "shared state"

    @property
    def reads_arguments(self) -> bool:
        """Whether the fault is that the victim reads the framework's own command line."""
        return bool(self.culprit and self.culprit.kind == "arguments")

    @property
    def stack(self) -> tuple[Frame, ...]:
        return stack_of(self.culprit) if self.culprit else ()

    @property
    def last_statement(self) -> str:
        """The text of the one that changed the state, in whichever of the project's files."""
        home = self.project.module(self.stack[-1].file) if self.stack else None
        found = home and home.statement_at(self.stack[-1].line)
        return home.text(found) if home and found else ""

    @property
    def deepest(self) -> tuple[Function, Node] | None:
        """The last statement of the tests' own code on the way, which may be a helper's."""
        for frame in reversed(self.stack):
            is_tests = frame.file == self.module.path or not is_product(frame.file)
            module = self.project.module(frame.file) if is_tests else None
            statement = module.statement_at(frame.line) if module else None
            if module and statement and (function := _outermost(module, statement)):
                return function, statement
        return None

    def alike(self) -> list["Leak"]:
        """One for each test of the maker's file that makes the leaking statement's call."""
        module, found = self.module, []
        if not self.maker or not self.statement or not self.maker.is_test:
            return []
        entered = {frame.function for frame in self.stack[1:2]} - {"", "__init__", "__call__"}
        called = [callee(module, one) for one in calls_in(self.statement)]
        called = [one for one in called if not one.startswith("self.assert")]
        wanted = {one for one in called if one.rpartition(".")[2] in entered} or set(called[:1])
        for test in tests_in(module, module.root):
            calls = calls_in(tree.field(test.node, "body"))
            if call := next((one for one in calls if callee(module, one) in wanted), None):
                found.append(replace(self, maker=test, statement=tree.statement_of(call)))
        return found


def others_of(diagnosis: Diagnosis) -> tuple[str, ...]:
    """The tests that leave the state."""
    own = (diagnosis.test,) * diagnosis.conditions.twice
    return diagnosis.leans_on or diagnosis.polluters or own


def stack_of(culprit: Culprit) -> tuple[Frame, ...]:
    """Its frames, outermost first, or else just its own line."""
    if culprit.stack or not (culprit.file and culprit.line):
        return culprit.stack
    return (Frame(file=culprit.file, line=culprit.line),)


def leaks_of(diagnosis: Diagnosis, project: Project, victim: Function) -> Iterator[Leak]:
    """A leak for each culprit."""
    for culprit in diagnosis.culprits:
        named = filter(None, (culprit.test, *others_of(diagnosis)))
        test = next(filter(None, map(project.test, named)), None)
        module, maker, statement = (test or victim).module, test, None
        frames = stack_of(culprit)
        # A decorator of the project's own may come before the test.
        own = [one for one in frames if test and _is_in(one, test)]
        # An import only passes on what the imported file of the tests does.
        loading = takewhile(lambda one: one.function == "<module>", frames)
        inner = [one for one in loading if not is_product(one.file) and not diagnosis.leans_on]
        for frame in (own or inner[-1:] or frames)[:1]:
            is_tests = frame.file == module.path or not is_product(frame.file)
            found = project.module(frame.file) if is_tests else None
            at = found.statement_at(frame.line) if found else None
            if found and at and _runs(at):
                module, maker, statement = found, _outermost(found, at), at
        yield Leak(project, victim, module, maker, statement, culprit, python_clues(culprit))


def _runs(statement: Node) -> bool:
    """Whether it is neither a docstring nor a definition, but for one inside a function."""
    node = tree.expression(statement) or tree.undecorated(statement)
    if node.type.endswith("definition"):
        return bool(tree.around(node, tree.FUNCTION))
    return not node.type.endswith("string")


def _is_in(frame: Frame, test: Function) -> bool:
    statement = frame.file == test.module.path and test.module.statement_at(frame.line)
    return bool(statement and tree.holds(tree.field(test.node, "body"), statement))


def _outermost(module: Module, statement: Node) -> Function | None:
    functions = [one for one in tree.ancestors(statement) if one.type == tree.FUNCTION]
    return Function(module, functions[-1]) if functions else None


def guesses(diagnosis: Diagnosis, project: Project, victim: Function) -> Iterator[Leak]:
    """With no culprit, any statement of a polluter may be the one."""
    for test in filter(None, map(project.test, others_of(diagnosis))):
        steps = tree.body(test.node)
        for step in sorted(steps, key=lambda step: is_assertion(test.module, step)):
            yield Leak(project, victim, test.module, test, step)
