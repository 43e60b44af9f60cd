"""Finds the checks, conditions and steps of a Go file."""

import re
from dataclasses import replace

from tree_sitter import Node

from flakewarden.checks.teeth.braced_forms import field, parts
from flakewarden.checks.teeth.braced_sites import Finder, Within

_T = re.compile(rb"(\w+) +\*?testing\.(?:TB|[TBF])\b")
_ALARMS = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow", "Failf")
# testify's, which a suite or an `assert.New(t)` has as methods.
_TESTIFY = re.compile(
    r"(?:Not?)?(?:Equal\w*|Error\w*|Nil|Empty|Zero|Contains|Panics\w*|Same|Subset|Regexp|Len|True"
    r"|False|ElementsMatch|Greater\w*|Less\w*|In(?:Delta|Epsilon)\w*|Within\w+|JSONEq|IsType"
    r"|Eventually\w*|Never|Exactly|Positive|Negative)f?"
)
_OWNERS = re.compile(r"(?:.*\.)?(?:Require|Assert)\(\)|(?:assert|require)\.New\(\w+\)")
_NEW_OWNER = re.compile(rb"(\w+) *:?= *(?:(?:assert|require)\.New\(|\w+\.(?:Require|Assert)\(\))")
_SUITE = re.compile(rb"func \((\w+) \*?\w+\) Test")
_FORCED = '"forced by Flakewarden"'


class GoFinder(Finder):
    functions = ("function_declaration", "method_declaration", "func_literal")
    truth = "bool"

    def __init__(self, path: str, source: bytes, probe: str) -> None:
        super().__init__(path, source, probe)
        self._ts = {name.decode() for name in _T.findall(source)}
        self._has_testify = b"/testify/" in source
        owners = [*_NEW_OWNER.findall(source), *_SUITE.findall(source)] if self._has_testify else []
        self._owners = {name.decode() for name in owners}

    def entering(self, node: Node, within: Within) -> Within | None:
        if node.type == "func_literal":  # it is part of the function that it is in
            return replace(within, in_function=True, sure=False, after_poll=False, statement=None)
        if node.type in self.functions:
            # A failure of a test that has subtests need not be that of the subtest at issue.
            has_subtests = any(
                f"{t}.Run(" in self.forms.text(node) for t in self._ts | self._owners
            )
            return Within((self.forms.text(field(node, "name")),), True, not has_subtests)
        if node.type == "expression_statement":
            owner, name, _ = self._call(parts(node)[0])
            if name in ("Log", "Logf") and self._is_t(owner):
                return None  # a failure's text names its line, though nothing failed there
        return None if node.type == "const_declaration" else within

    def _is_unbraced(self, node: Node) -> bool:
        return node == field(node.parent, "alternative")

    def is_while(self, loop: Node) -> bool:
        return not any(each.type.endswith("_clause") for each in parts(loop))

    def condition_of(self, node: Node) -> Node | None:
        if node.type == "for_statement":
            first = parts(node)[0]
            return (
                first
                if self.is_while(node) and first.type != "block"
                else field(first, "condition")
            )
        return super().condition_of(node)

    def results(self, function: Node) -> list[Node]:
        if self.forms.text(field(function, "result")) != "bool":
            return []
        return [value for values in self.returned(function) for value in parts(values)]

    def _call(self, node: Node) -> tuple[str, str, list[Node]]:
        """What a call is made on, its last name, and its arguments."""
        callee = field(node, "function") if node.type == "call_expression" else None
        name = self.forms.text(field(callee, "field") or callee)
        return self.forms.text(field(callee, "operand")), name, parts(field(node, "arguments"))

    def _is_t(self, text: str) -> bool:
        return text in self._ts or text.endswith(".T()") or text.rpartition(".")[2] == "t"

    def is_alarm(self, statement: Node) -> bool:
        if statement.type != "expression_statement":
            return False
        owner, name, _ = self._call(parts(statement)[0])
        is_testifys = name.startswith("Fail") and owner in ("assert", "require", *self._owners)
        return is_testifys or (name in _ALARMS and self._is_t(owner))

    def assertion(self, node: Node, within: Within) -> None:
        if node.type in ("communication_case", "expression_case", "type_case", "default_case"):
            self._case(node, within)
        if (
            node.type != "call_expression"
            or not within.statement
            or self.is_alarm(within.statement)
        ):
            return
        owner, name, given = self._call(node)
        t = self.forms.text(given[0]) if given else ""
        is_whole = node.parent == within.statement and node.parent.type == "expression_statement"
        is_method = self._has_testify and (owner in self._owners or _OWNERS.fullmatch(owner))
        if is_method and _TESTIFY.fullmatch(name):
            self._testify(node, within, name, given, f"{owner}.Fail({_FORCED})")
        elif self._has_testify and owner in ("assert", "require") and name != "New" and given:
            self._testify(node, within, name, given[1:], f"{owner}.Fail({t}, {_FORCED})")
        elif self._is_t(t) and is_whole and not self._polls(given):  # a helper, which may fail it
            self._by_failing(node, within, f"{t}.Errorf({_FORCED})", callee=name)

    def _polls(self, given: list[Node]) -> bool:
        """Whether a call is given a function, whose own sites say more than the call can."""
        return any(each.type == "func_literal" and field(each, "result") for each in given)

    def _testify(self, node: Node, within: Within, name: str, given: list[Node], fail: str) -> None:
        name = name.removesuffix("f")
        if name in ("True", "False") and given:
            self.checks_truth(node, within, given[0], holds_when=name == "True")
        elif name.startswith("Equal") and len(given) > 1:
            if not self.forms.are_alike(*given[:2]):
                form, words = self.forms.equality(*given[:2]), self.forms.words(*given[:2])
                self._by_failing(node, within, fail, form=form, words=words)
        elif name in ("NoError", "Nil") and given and not self.forms.is_constant(given[0]):
            form = " == ".join(sorted([self.forms.plain(given[0]), "nil"]))
            self._by_failing(node, within, fail, form=form)
        elif name == "Eventually" and self._polls(given):
            self.checks_poll(node, within, given)
        elif not self._polls(given) and not self.forms.is_constant(*given[:1]):
            self._by_failing(node, within, fail)

    def is_idle(self, statement: Node) -> bool:
        if statement.type != "expression_statement":
            return False
        owner, _, given = self._call(parts(statement)[0])
        return owner in ("assert", "require") and not self._polls(given)

    def _case(self, node: Node, within: Within) -> None:
        """A case that only fails, as `case <-time.After(d): t.Fatal()`, is an assertion."""
        body = [one for each in parts(node) if each.type == "statement_list" for one in parts(each)]
        for alarm in [*filter(self.is_alarm, body)][:1]:
            owner = self._call(parts(alarm)[0])[0]
            if self._is_t(owner):
                form = (
                    f"case {self.forms.plain(*(p for p in parts(node)[:1] if p != alarm.parent))}"
                )
                self._by_failing(alarm, within, f"{owner}.Errorf({_FORCED})", form=form)

    def _by_failing(self, node: Node, within: Within, fail: str, **own: object) -> None:
        self.check_before(node, within, f"if {self.probe}.forces({{id}}) {{ {fail} }}", **own)
