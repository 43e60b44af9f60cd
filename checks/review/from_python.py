"""Python as `Code`."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from tree_sitter import Node

from flakewarden.checks.review.code import Code
from flakewarden.checks.semantic.python_syntax import PythonSyntax, python_syntax

_OPERATORS = {"is": "==", "is not": "!="}
_KINDS = {
    **{f"{kind}_statement": kind for kind in ("assert", "return", "break", "continue")},
    **dict.fromkeys(("list", "tuple", "expression_list", "expression_statement"), "array"),
    **{"raise_statement": "throw", "not_operator": "not", "dictionary": "object"},
}
_WRAPPERS = ("expression_statement", "parenthesized_expression", "await", "decorator", "with_item")
_LAYOUT = ("comment", "line_continuation")
_LARGEST_NUMBER = 1e300
_ESCAPE = re.compile(r"""\\(?:[\n\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})""")


def from_python(source: bytes) -> Code:
    syntax = python_syntax(source)
    return _Converter(syntax).block(1, syntax.root)


def _inner(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type not in _LAYOUT] if node else []


def _clauses(node: Node, *kinds: str) -> list[Node]:
    return [each for each in node.named_children if each.type in kinds]


class _Converter:
    def __init__(self, syntax: PythonSyntax) -> None:
        self._text, self._line = syntax.text, syntax.line

    def code(self, node: Node) -> Code:
        line, inner = self._line(node.start_byte), _inner(node)
        if (node.type in _WRAPPERS and len(inner) == 1) or node.type == "as_pattern":
            wrapped = self.code(inner[0])
            wrapped.is_awaited |= node.type == "await"
            return wrapped
        return (
            self._leaf(node, inner, line)
            or self._expression(node, inner, line)
            or self._statement(node, inner, line)
            or Code(_KINDS.get(node.type, node.type), line, parts=self._each(inner))
        )

    def block(self, line: int, *bodies: Node) -> Code:
        statements = self._each(each for body in bodies for each in _inner(body))
        # A string by itself is a docstring.
        return Code("block", line, parts=[each for each in statements if each.kind != "string"])

    def _each(self, nodes: Iterable[Node]) -> list[Code]:
        return [self.code(node) for node in nodes]

    def _body(self, line: int, *owners: Node) -> Code:
        return self.block(line, *(body for owner in owners for body in _clauses(owner, "block")))

    def _leaf(self, node: Node, inner: list[Node], line: int) -> Code | None:
        match node.type:
            case "identifier" | "true" | "false" | "none":
                return Code("name", line, self._text(node))
            case "integer" | "float":
                return _number(self._text(node), line)
            case "string":
                return self._string([node], line)
            case "concatenated_string":
                return self._string(inner, line)
        return None

    def _string(self, strings: list[Node], line: int) -> Code:
        parts: list[Code] = []
        for string in strings:
            start, *pieces, _ = string.children
            prefix = self._text(start).lower()
            for piece in pieces:
                if piece.type == "interpolation":
                    parts.append(Code("value", line, parts=self._each(_inner(piece)[:1])))
                    continue
                text = self._text(piece) if "r" in prefix else _unescaped(self._text(piece))
                before = parts.pop().text if parts and parts[-1].kind == "string" else ""
                parts.append(Code("string", line, before + text))
        if any(part.kind != "string" for part in parts):
            return Code("template", line, parts=parts)
        kind = "constant" if "b" in prefix else "string"
        return Code(kind, line, "".join(part.text for part in parts))

    def _expression(self, node: Node, inner: list[Node], line: int) -> Code | None:
        match node.type:
            case "attribute":
                return Code("member", line, self._text(inner[-1]), self._each(inner[:1]))
            case "call":
                given = _inner(inner[1]) if inner[1].type == "argument_list" else inner[1:]
                return Code("call", line, parts=self._each([inner[0], *given]))
            case "keyword_argument":
                return Code("pair", line, self._text(inner[0]), self._each(inner[1:]))
            case "pair":
                return Code("entry", line, parts=self._each(inner))
            case "dictionary_splat":
                return Code("pair", line, parts=self._each(inner))
            case "lambda":
                return Code("function", line, parts=self._each(inner[-1:]))
            case "boolean_operator":
                kind, sides = next(self._operators(node)), self._each(inner)
                flat = [p for side in sides for p in (side.parts if side.kind == kind else [side])]
                return Code(kind, line, parts=flat)
            case "binary_operator" | "comparison_operator":
                links = [
                    Code("binary", line, operator, self._each(sides))
                    for operator, sides in zip(self._operators(node), pairwise(inner), strict=False)
                ]
                return links[0] if len(links) == 1 else Code("and", line, parts=links)
            case "unary_operator":
                return Code(node.type, line, next(self._operators(node)), self._each(inner))
            case "conditional_expression":
                return Code("ternary_expression", line, parts=self._each([inner[1], *inner[::2]]))
        return None

    def _operators(self, node: Node) -> Iterator[str]:
        return (_OPERATORS.get(each.type, each.type) for each in node.children if not each.is_named)

    def _statement(self, node: Node, inner: list[Node], line: int) -> Code | None:
        match node.type:
            case "decorated_definition":
                return self._definition(inner[-1], self._each(inner[:-1]))
            case "function_definition" | "class_definition":
                return self._definition(node, [])
            case "assignment" | "augmented_assignment" if node.child_by_field_name("right"):
                target, value = self.code(inner[0]), self.code(inner[-1])
                if target.kind in ("name", "member") and node.type == "assignment":
                    return Code("assign", line, target.name, [value], target=target)
                replaced = target if node.type == "assignment" else None
                return Code("update", line, target.name, [target, value], target=replaced)
            case "if_statement":
                return self._if([node, *_clauses(node, "elif_clause", "else_clause")])
            case "while_statement" | "for_statement":
                header = self.code(inner[0])
                if node.type == "for_statement":
                    header = Code("header", line, parts=self._each(inner[:2]))
                otherwise = self._body(line, *_clauses(node, "else_clause"))
                return Code("loop", line, parts=[header, self._body(line, node), otherwise])
            case "with_statement":
                managers = self._each(_inner(inner[0]))
                return Code("with", line, parts=[*managers, self._body(line, node)])
            case "try_statement":
                catches = self._each(_clauses(node, "except_clause"))
                rest = self._body(line, *_clauses(node, "else_clause", "finally_clause"))
                return Code("try", line, parts=[self._body(line, node), *catches, rest])
            case "except_clause":
                types = Code("types", line, parts=self._each(inner[:-1]))
                return Code("catch", line, parts=[types, self._body(line, node)])
            case "block":
                return self.block(line, node)
        return None

    def _definition(self, node: Node, decorators: list[Code]) -> Code:
        line, name = self._line(node.start_byte), self._text(_inner(node)[0])
        kind = node.type.removesuffix("_definition")
        return Code(kind, line, name, [self._body(line, node)], decorators)

    def _if(self, branches: list[Node]) -> Code:
        first, line = branches[0], self._line(branches[0].start_byte)
        if branches[1:] and branches[1].type == "elif_clause":
            otherwise = Code("block", line, parts=[self._if(branches[1:])])
        else:
            otherwise = self._body(line, *branches[1:])
        condition = self.code(_inner(first)[0])
        return Code("if", line, parts=[condition, self._body(line, first), otherwise])


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: codecs.decode(found[0], "unicode_escape"), text)


def _number(text: str, line: int) -> Code:
    try:
        value = int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else float(text)
    except ValueError:
        return Code("constant", line, text)
    return Code("number", line, repr(float(min(value, _LARGEST_NUMBER))))
