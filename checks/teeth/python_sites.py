"""Finds the checks, conditions and steps of a Python file."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from flakewarden.checks.semantic.grammar import nodes, text_at
from flakewarden.checks.semantic.python_syntax import PythonSyntax
from flakewarden.checks.teeth.python_forms import Forms, bare, is_constant, operands, parts
from flakewarden.checks.teeth.sites import Kind, Site

PROBE = "_flakewarden"

_ASSERTS = re.compile(r"_?(?:assert|expect$|verify$)")
_EXPECTS_ERROR = re.compile(r"raises|warns|deprecated_call|assert(?:Raises|Warns)\w*")
_LEAVES = ("return_statement", "break_statement", "continue_statement")
_CLAUSES = ("elif_clause", "else_clause", "except_clause", "finally_clause", "case_clause")
_NOT_PLAIN = ("keyword_argument", "list_splat", "dictionary_splat")
_DEFINITIONS = ("function_definition", "class_definition")


@dataclass(frozen=True)
class _Within:
    """What surrounds a statement."""

    names: tuple[str, ...] = ()
    in_function: bool = False
    sure: bool = True
    polling: bool = False
    handling: bool = False


def find_sites(path: str, syntax: PythonSyntax) -> list[Site]:
    finder = _Finder(path, syntax)
    finder.block(syntax.root, _Within())
    return finder.sites


def _holds(node: Node, kinds: tuple[str, ...]) -> bool:
    """Whether it is or has such a statement, other than in a function that it defines."""
    if node.type in _DEFINITIONS:
        return False
    return node.type in kinds or any(_holds(child, kinds) for child in _inner(node))


def _inner(node: Node) -> list[Node]:
    """The statements of a block, or the blocks and clauses of a statement."""
    if node.type == "block":
        return parts(node)
    return [child for child in parts(node) if child.type in ("block", *_CLAUSES)]


def _header(node: Node) -> list[Node]:
    inner = _inner(node)
    return [child for child in parts(node) if child not in inner] if inner else [node]


def _called(statement: Node) -> Node | None:
    """The call that is all of a statement."""
    if statement.type != "expression_statement" or len(parts(statement)) != 1:
        return None
    value = bare(parts(statement)[0])
    value = bare(parts(value)[0]) if value.type == "await" else value
    return value if value.type == "call" else None


class _Finder:
    def __init__(self, path: str, syntax: PythonSyntax) -> None:
        self.path, self.syntax, self.forms = path, syntax, Forms(syntax)
        self.sites: list[Site] = []

    def block(self, block: Node, within: _Within) -> None:
        for statement in parts(block):
            self.statement(statement, within)
            if _holds(statement, _LEAVES):
                within = replace(within, sure=False)

    def statement(self, node: Node, within: _Within) -> None:
        node = node.child_by_field_name("definition") or node
        if node.type in _DEFINITIONS:
            names = (*within.names, self.syntax.text(parts(node)[0]))
            self.block(_inner(node)[0], _Within(names, node.type == "function_definition"))
            return
        if within.in_function:
            known = len(self.sites)
            self.own_sites(node, within)
            self.conditions(node, within, self.sites[known:])
        within = self.inside(node, within)
        for inner in _inner(node):
            if inner.type == "block":
                self.block(inner, within)
            else:
                self.statement(inner, within)

    def inside(self, node: Node, within: _Within) -> _Within:
        if node.type == "with_statement":
            names = (self.forms.callee(one) for one in nodes(_header(node)[0]))
            if not any(name == "suppress" or _EXPECTS_ERROR.fullmatch(name) for name in names):
                return within
        if node.type == "try_statement" and not _holds(node, ("except_clause",)):
            return within
        is_poll = node.type == "while_statement" or (
            node.type == "for_statement" and _holds(node, ("break_statement", "return_statement"))
        )
        return replace(
            within,
            sure=within.sure and node.type == "finally_clause",
            polling=within.polling or is_poll,
            handling=within.handling or node.type == "except_clause",
        )

    def own_sites(self, node: Node, within: _Within) -> None:
        if self.is_alarm(node):
            # In a handler, what failed is the statement whose exception was caught.
            if not within.handling and not self.is_guard(node.parent and node.parent.parent):
                self.step(node, replace(within, polling=True), node, f"{PROBE}.step({{id}}); ")
        elif node.type == "assert_statement" and (found := self.forms.alternatives(parts(node)[0])):
            for one in found:
                self.check(node, within, one, *self.forms.truth(one))
        elif node.type == "with_statement":
            self.with_items(node, within)
        elif self.is_guard(node):
            self.guard(node, within)
        elif tested := node.child_by_field_name("condition") or node.child_by_field_name("right"):
            self.step(node, within, tested, f"{PROBE}.step({{id}}) or (", ")")
        elif not _inner(node) and not self.assertion_call(node, within) and not self.is_text(node):
            self.step(node, within, node, f"{PROBE}.step({{id}}); ")

    def is_text(self, node: Node) -> bool:
        return node.type == "expression_statement" and parts(node)[0].type.endswith("string")

    def is_alarm(self, node: Node) -> bool:
        """Whether the statement does nothing but fail."""
        if node.type == "assert_statement":
            return self.forms.plain(parts(node)[0]) in ("False", "0")
        return node.type == "raise_statement" or self.forms.callee(_called(node)) == "fail"

    def is_guard(self, node: Node | None) -> bool:
        """Whether it is `if wrong: fail()`, which is an assertion."""
        if node is None or node.type not in ("if_statement", "elif_clause"):
            return False
        body = parts(_inner(node)[0])
        return bool(body) and self.is_alarm(body[-1]) and not self.forms.is_idle(parts(node)[0])

    def guard(self, node: Node, within: _Within) -> None:
        wrong = parts(node)[0]
        form, negated = self.forms.truth(wrong)
        site = self.site("check", node, within, wrong, f"not {PROBE}.check({{id}}, not (", "))")
        last = self.syntax.line(parts(_inner(node)[0])[-1].end_byte)
        lines = range(site.lines.start, last + 1)
        self.sites.append(replace(site, form=form, negated=not negated, lines=lines))

    def with_items(self, node: Node, within: _Within) -> None:
        items = parts(_header(node)[0])
        for item in items:
            if any(_EXPECTS_ERROR.fullmatch(self.forms.callee(one)) for one in nodes(item)):
                after = f", {PROBE}.raising({{id}})"
                site = self.site("check", node, within, item, "", after)
                if "warn" in site.form.lower() or "deprecated_call" in site.words:
                    site = replace(site, before=f"{PROBE}.call({{id}}) or ", after="")
                self.sites.append(site)
                return
        self.step(node, within, items[0], f"{PROBE}.entering({{id}}), ")

    def assertion_call(self, node: Node, within: _Within) -> bool:
        if not (call := _called(node)):
            return False
        name, given = self.forms.callee(call), parts(parts(call)[1])
        is_plain = parts(call)[1].type == "argument_list"
        values = [one for one in given if one.type not in _NOT_PLAIN] if is_plain else []
        known = len(self.sites)
        if name == "assertTrue" and values:
            for one in self.forms.alternatives(values[0]):
                self.check(node, within, one, *self.forms.truth(one))
        elif name == "assertEqual" and len(values) > 1:
            left, right = values[:2]
            if not self.forms.is_one(left, right) and not all(map(is_constant, (left, right))):
                self.check(node, within, left, self.forms.equality(left, right), False)
                self.sites[-1] = replace(self.sites[-1], words=self.forms.words(left, right))
        elif self.asserts(call):
            site = self.site("check", node, within, node, f"{PROBE}.call({{id}}); ")
            self.sites.append(replace(site, callee=name))
        return len(self.sites) > known

    def asserts(self, call: Node) -> bool:
        """Whether a name in a chain such as `expect(a).to_be(b)` is that of an assertion."""
        link: Node | None = call
        while link and link.type in ("call", "attribute"):
            name = self.forms.callee(link)
            if _ASSERTS.match(name) or _EXPECTS_ERROR.fullmatch(name):
                given = parts(parts(link)[1])
                is_mocks = name.startswith("assert_") and parts(link)[0].type == "attribute"
                return is_mocks or not given or not all(map(self.forms.is_idle, given))
            link = parts(link)[0]
        return False

    def conditions(self, node: Node, within: _Within, own: list[Site]) -> None:
        taken = {site.span for site in own if site.kind == "check"}
        tested = node.child_by_field_name("condition")
        truths = operands(tested, "and", "or", "not") if tested else []
        is_checked = any(site.kind == "check" for site in own) and len(truths) == 1
        pending = _header(node)[::-1] if node.type != "case_clause" else []
        values: list[Node] = []
        while pending:
            one = pending.pop()
            if one.type == "lambda":
                values += operands(parts(one)[-1], "and", "or")
            is_membership = one.byte_range in taken and len(operands(one, "or")) > 1
            if one.type not in ("string", "type") and not is_membership:
                pending += reversed(parts(one))
            if one.byte_range in taken or (is_checked and one in truths):
                continue
            is_condition = one in truths or one in values or one.type == "comparison_operator"
            if is_condition and not self.forms.is_idle(one):
                before = f"{PROBE}.condition({{id}}, {'not not ' if one in truths else ''}("
                form, negated = self.forms.truth(one)
                site = self.site("condition", node, within, one, before, "))")
                self.sites.append(replace(site, form=form, negated=negated))

    def check(self, node: Node, within: _Within, at: Node, form: str, negated: bool) -> None:
        site = self.site("check", node, within, at, f"{PROBE}.check({{id}}, (", "))")
        self.sites.append(replace(site, form=form, negated=negated))

    def step(self, node: Node, within: _Within, at: Node, before: str, after: str = "") -> None:
        header = _header(node)
        site = self.site("step", node, within, at, before, after)
        is_idle = node.type == "assert_statement" or all(map(is_constant, header))
        words = frozenset() if is_idle else self.forms.words(*header)
        self.sites.append(replace(site, form=self.forms.plain(*header), words=words))

    def site(
        self, kind: Kind, node: Node, within: _Within, at: Node, before: str, after: str = ""
    ) -> Site:
        start, end = node.start_byte, _header(node)[-1].end_byte
        return Site(
            kind=kind,
            path=self.path,
            function=within.names,
            lines=range(self.syntax.line(start), self.syntax.line(end) + 1),
            text=text_at(self.syntax.source, (start, end)),
            form=self.forms.plain(at),
            words=self.forms.words(at),
            sure=within.sure and node.type != "elif_clause",
            fallback=within.polling,
            span=at.byte_range,
            before=before,
            after=after,
        )
