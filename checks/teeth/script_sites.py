"""Finds the checks, conditions and steps of a JavaScript or TypeScript file."""

import re
from dataclasses import replace

from tree_sitter import Node

from flakewarden.checks.semantic.definers import DEFINER
from flakewarden.checks.teeth.braced_forms import bare, field, parts
from flakewarden.checks.teeth.braced_sites import Finder, Within
from flakewarden.checks.teeth.sites import Site

# Their functions are run in a browser, or are moved above the rest of the file.
_ELSEWHERE = re.compile(
    r"(?:jest|vi)\.(?:mock|hoisted)"
    r"|.*\.(?:evaluate\w*|\$\$?eval|waitForFunction|addInitScript|execute(?:Async)?Script)"
)
_EXPECT = re.compile(r"(?P<root>(?:chai\.)?expect)(?:\.(?:soft|poll|element))?")
_ASSERTS = re.compile(
    r"(?:.*\.)?(?:assert\w*(?:\.\w+)*|should(?:\.\w+)+|waitFor(?!Timeout)[A-Z]\w*|find(?:All)?By\w+)"
    r"|(?:expect|verify)[A-Z][\w.]*"
)
_NODES_ASSERT = re.compile(r"(?:\w+\.)?assert(?:\.strict)?(?:\.(\w+))?")
_EQUAL = re.compile(r"toBe|to(?:Strict)?Equal|eql?|equals?|(?:deep)?(?:[sS]trict)?[eE]qual")
_TRUTHS = {
    **dict.fromkeys(("toBeTruthy", "true", "ok", "isTrue", "isOk"), True),
    **dict.fromkeys(("toBeFalsy", "false", "isFalse", "isNotOk"), False),
}
_LATER = {"poll", "resolves", "rejects", "eventually", "element"}
_LINKS = {"call_expression": "function", "member_expression": "object"}
_ESCAPE = re.compile(r"""\\(['"`\\])""")


def _chain(node: Node) -> list[Node]:
    """The links of `a.b(c).d`, from `a` on."""
    links = [node]
    while inner := field(links[-1], _LINKS.get(links[-1].type, "function")):
        links.append(inner)
    return links[::-1]


def _given(call: Node) -> list[Node]:
    arguments = field(call, "arguments")
    return parts(arguments) if arguments and arguments.type == "arguments" else []


class ScriptFinder(Finder):
    functions = (
        *("arrow_function", "function_expression", "function_declaration", "method_definition"),
        *("generator_function", "generator_function_declaration"),
    )
    truth = "!!"

    def name(self, node: Node) -> str:
        """`a.b.d` for `a.b(c).d`, and for a call of it."""
        first, *rest = _chain(node)
        members = (self.forms.text(field(link, "property")) for link in rest)
        root = self.forms.text(first) if not parts(first) else ""
        return ".".join([root, *filter(None, members)])

    def entering(self, node: Node, within: Within) -> Within | None:
        if node.type == "arguments" and node.parent:
            return self._arguments(node.parent, within)
        if node.type == "class_declaration":
            return Within((*within.names, self.forms.text(field(node, "name"))))
        if node.type not in self.functions:
            return None if node.type in ("type_annotation", "enum_declaration") else within
        owner = node.parent
        call = owner.parent if owner and owner.type == "arguments" else None
        if call and (definer := self._definer(call)):
            return Within(within.names, not definer["group"])
        named = field(node, "name") or next(
            filter(None, (field(owner, key) for key in ("name", "key", "left"))), None
        )
        if named and (owner is None or owner.type != "binary_expression"):
            return Within((*within.names, self.forms.text(named).rpartition(".")[2]), True)
        if within.in_function:  # a callback is part of the function that hands it over
            return replace(within, sure=False, after_poll=False, statement=None)
        return Within((*within.names, self.name(call) if call else "default"), True)

    def _arguments(self, call: Node, within: Within) -> Within | None:
        if _ELSEWHERE.fullmatch(self.name(call)):
            return None
        if not (definer := self._definer(call)):
            return within
        title = _ESCAPE.sub(r"\1", self.forms.text(_given(call)[0])[1:-1])
        return Within((*within.names, title), not definer["group"])

    def _definer(self, call: Node) -> re.Match[str] | None:
        given = _given(call)
        is_titled = len(given) > 1 and given[0].type not in self.functions
        return DEFINER.fullmatch(self.name(call)) if is_titled else None

    def is_alarm(self, statement: Node) -> bool:
        if statement.type == "expression_statement":
            return self.name(parts(statement)[0]).rpartition(".")[2] in ("fail", "unreachable")
        return statement.type == "throw_statement"

    def results(self, function: Node) -> list[Node]:
        return self.returned(function)

    def is_condition(self, node: Node) -> bool:
        is_value = (
            node.type.endswith(("identifier", "expression")) and node.type not in self.functions
        )
        return is_value and not self._is_assertion(node)

    def _is_assertion(self, node: Node) -> bool:
        parent = node.parent
        if node.type not in _LINKS or parent is None:
            return False
        if parent.type in _LINKS and field(parent, _LINKS[parent.type]) == node:
            return False  # the chain goes on
        is_done = node.type == "call_expression" or parent.type == "expression_statement"
        first = next((link for link in _chain(node) if link.type == "call_expression"), node)
        if _EXPECT.fullmatch(self.name(first)):
            return is_done and first != node
        name = self.name(node)
        is_check = _ASSERTS.fullmatch(name) and not name.startswith("expect.")
        return is_done and bool(is_check) and not name.endswith(".fail")

    def is_idle(self, statement: Node) -> bool:
        inner = parts(statement)[:1] if statement.type == "expression_statement" else []
        return any(self._is_assertion(each) for each in inner)

    def assertion(self, node: Node, within: Within) -> None:
        if node.type == "call_expression" and self.name(node).endswith(".waitUntil"):
            self.checks_poll(node, within, _given(node)[:1])
        if not self._is_assertion(node):
            return
        names = self.name(node).split(".")
        first = next((link for link in _chain(node) if link.type == "call_expression"), node)
        expect = _EXPECT.fullmatch(self.name(first))
        values = [*_given(first)[:1], *_given(node)[:1]] if expect else _given(node)[:2]
        own = _NODES_ASSERT.fullmatch(".".join(names))
        matcher = (own[1] or "ok") if own else names[-1] if expect else ""
        is_plain = "not" not in names and all(v.type != "spread_element" for v in values)
        is_equality = is_plain and len(values) == 2 and _EQUAL.fullmatch(matcher)
        truth = _TRUTHS.get(self.forms.text(values[1]) if is_equality else matcher)
        if is_plain and values and truth is not None and _LATER.isdisjoint(names):
            self.checks_truth(node, within, values[0], holds_when=truth)
        elif is_equality:
            self._equality(node, within, *values)
        elif not (expect and self.forms.is_constant(*values)):
            self._other(node, within, expect["root"] if expect else "", names[-1])

    def _equality(self, node: Node, within: Within, subject: Node, expected: Node) -> None:
        """It is given another value to expect, so the matcher itself has to notice."""
        if subject.type == "arrow_function":  # `expect.poll`
            subject = field(subject, "body") or subject
        if not self.forms.are_alike(subject, expected):
            form, words = (
                self.forms.equality(subject, expected),
                self.forms.words(subject, expected),
            )
            before = f"{self.probe}.expected({{id}}, ("
            self.check(node, within, expected, before, "))", form=form, words=words)

    def _other(self, node: Node, within: Within, expect: str, matcher: str) -> None:
        forcing = f"{self.probe}.step({{id}})"
        if expect:  # through the file's own `expect`, which may have been replaced
            equal = "toBe" if re.match("to[A-Z]", matcher) else "to.equal"
            forcing = f"{self.probe}.forces({{id}}) && {expect}(0).{equal}(1)"
        before = f"{self.probe}.second({forcing}, "
        self.check(node, within, node, before, ")", callee="" if expect else matcher)

    def refine(self, step: Site, statement: Node) -> Site:
        """A call that has a `.catch` fails by a rejection, which that handler gets."""
        inner = parts(statement)[0] if statement.type == "expression_statement" else statement
        inner = bare(parts(inner)[0]) if inner.type == "await_expression" else inner
        for link in _chain(inner):
            promise = field(link, "object")
            if promise and self.forms.text(field(link, "property")) == "catch":
                before = f"{self.probe}.promise({{id}}, "
                return replace(step, span=promise.byte_range, before=before, after=")")
        return step
