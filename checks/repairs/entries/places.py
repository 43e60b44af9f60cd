"""The lines of test code through which a culprit came in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.candidate import Sources
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.leaks import stack_of
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.script.outline import Block, block_at
from flakewarden.checks.repairs.script.source import Script
from flakewarden.checks.review.paths import Kind, kind_of


class InPython(NamedTuple):
    """A statement of a Python test, fixture or helper."""

    module: Module
    function: Node
    statement: Node

    @property
    def is_run_by_pytest(self) -> bool:
        """Whether it is a test or a fixture, and not a helper that they call."""
        marks = (self.module.text(one) for one in tree.decorators(self.function))
        is_fixture = any("fixture" in mark.partition("(")[0] for mark in marks)
        return is_fixture or self.module.name(self.function).startswith("test")


class InScript(NamedTuple):
    """A statement of a test or hook in JavaScript or TypeScript."""

    script: Script
    block: Block
    statement: Node


@dataclass(frozen=True)
class Case:
    """One culprit of a diagnosis. Its places come innermost first."""

    diagnosis: Diagnosis
    culprit: Culprit
    sources: Sources

    @property
    def test_name(self) -> str:
        """The test as a subject names it. A title is in quotes, to stand out of the sentence."""
        name = "".join(TestId.parse(self.diagnosis.test).path[-1:])
        is_function = name.isidentifier() and name.startswith("test")
        return name if is_function else f'"{name}"' if name else "the test"

    def is_test_code(self, file: str | None) -> bool:
        own = TestId.parse(self.diagnosis.test).file
        return file is not None and (file == own or kind_of(file) is Kind.TEST)

    def _frames(self) -> list[Frame]:
        return [one for one in reversed(stack_of(self.culprit)) if self.is_test_code(one.file)]

    def in_python(self) -> Iterator[InPython]:
        for frame in self._frames():
            module = Module.read(self.sources, frame.file)
            statement = module and module.statement_at(frame.line)
            if module and statement and (function := tree.around(statement, tree.FUNCTION)):
                yield InPython(module, function, statement)

    def in_script(self) -> Iterator[InScript]:
        for frame in self._frames():
            script = Script.read(self.sources, frame.file)
            block = script and block_at(script, frame.line)
            if script and block and block.kind != "group" and block.body.type == "statement_block":
                statement = script.statement_at(frame.line)
                if statement and tree.holds(block.body, statement):
                    yield InScript(script, block, statement)
