"""Instruments Java."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files as package_files

from tree_sitter import Node

from flakewarden.checks.semantic import java
from flakewarden.checks.semantic.form import decode
from flakewarden.checks.semantic.grammar import parse
from flakewarden.checks.teeth.braced_forms import field, outside_blocks, parts
from flakewarden.checks.teeth.braced_sites import Finder, Within
from flakewarden.checks.teeth.sites import Instrumenter, Source

_ASSERTS = re.compile(r"assert\w*|verify\w*")
_POLLS = ("until", "waitFor", "waitUntil")
_CLASSES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")


class Java(Instrumenter):
    source_file = re.compile(r".*(?<!-info)\.java")

    def read(self, path: str, content: bytes) -> Source:
        source = decode(content).encode()
        java.syntax_tree(source)  # it refuses what does not parse, or would exhaust the parser
        finder = _JavaFinder(path, source, _probe(path))
        finder.visit(parse(java.LANGUAGE, source), Within())
        return Source(source, finder.sites)

    def equip(self, files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
        code = package_files(__package__).joinpath("java_probe.java.txt").read_text("utf-8")
        code = code.replace("FOLDER", json.dumps(folder))
        return {
            path: content + b"\n" + code.replace("PROBE", _probe(path)).encode()
            for path, content in files.items()
        }


def _probe(path: str) -> str:
    """Each file ends in a class of its own, whose name no pattern for tests fits."""
    return f"Flakewarden{sha256(path.encode()).hexdigest()[:8]}"


class _JavaFinder(Finder):
    functions = ("method_declaration", "lambda_expression")

    def entering(self, node: Node, within: Within) -> Within | None:
        names = (*within.names, self.forms.text(field(node, "name")))
        if node.type == "lambda_expression":  # it is part of the method that it is in
            return replace(within, sure=False, after_poll=False, statement=None)
        if node.type == "method_declaration" or node.type in _CLASSES:
            return Within(names, node.type == "method_declaration")
        return None if node.type in ("modifiers", "switch_label", "field_declaration") else within

    def _name(self, call: Node) -> str:
        return self.forms.text(field(call, "name")) if call.type == "method_invocation" else ""

    def is_alarm(self, statement: Node) -> bool:
        is_call = statement.type == "expression_statement"
        return statement.type == "throw_statement" or (
            is_call and self._name(parts(statement)[0]) == "fail"
        )

    def results(self, function: Node) -> list[Node]:
        call = function.parent.parent if function.parent else None
        is_awaited = call and self._name(call) in _POLLS and len(parts(function.parent)) == 1
        is_boolean = self.forms.text(field(function, "type")) == "boolean"
        return self.returned(function) if is_awaited or is_boolean else []

    def is_condition(self, node: Node) -> bool:
        # Such a test may declare a variable, which a call round it would hide.
        return not any(each.type == "instanceof_expression" for each in outside_blocks(node))

    def _asserting(self, node: Node) -> str:
        """The name by which a chain of calls is an assertion."""
        link: Node | None = node
        while link and not _ASSERTS.fullmatch(self._name(link)):
            link = field(link, "object")
        return self._name(link) if link else ""

    def is_idle(self, statement: Node) -> bool:
        is_call = statement.type == "expression_statement" and self._asserting(parts(statement)[0])
        return bool(is_call) or statement.type == "assert_statement"

    def assertion(self, node: Node, within: Within) -> None:
        if node.type == "assert_statement":
            self.checks_truth(node, within, parts(node)[0], holds_when=True)
        if self._name(node) == "until" and self.forms.text(node).startswith(("await", "Await")):
            self.checks_poll(node, within, parts(field(node, "arguments")))
        owner = node.parent.type if node.parent else ""
        name = (
            self._asserting(node) if owner in ("expression_statement", "lambda_expression") else ""
        )
        if not name:
            return
        given = [each for each in parts(field(node, "arguments")) if each.type != "string_literal"]
        if name in ("assertTrue", "assertFalse") and len(given) == 1:
            self.checks_truth(node, within, given[0], holds_when=name == "assertTrue")
        elif name == "assertEquals" and len(pair := parts(field(node, "arguments"))) == 2:
            if not self.forms.are_alike(*pair):
                form, words = self.forms.equality(*pair), self.forms.words(*pair)
                self._by_throwing(node, within, form=form, words=words)
        else:
            self._by_throwing(node, within, callee=name)

    def _by_throwing(self, node: Node, within: Within, **own: object) -> None:
        code = f"{self.probe}.call({{id}})"
        if node.parent and node.parent.type == "lambda_expression":
            self.check(node, within, node, f"{{ {code}; ", "; }", **own)
        elif node.parent == within.statement:
            self.check_before(node, within, code, **own)
