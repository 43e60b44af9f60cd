"""Python as `Code`."""

import ast

from flakewarden.checks.review.code import Code
from flakewarden.checks.semantic.syntax import parse_python

_OPERATORS = {
    **{"Eq": "==", "NotEq": "!=", "Is": "==", "IsNot": "!=", "In": "in", "NotIn": "not in"},
    **{"Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=", "Mult": "*"},
}
_KINDS = {
    **{"Assert": "assert", "Return": "return", "Break": "break", "Continue": "continue"},
    **{"Raise": "throw", "List": "array", "Tuple": "array", "JoinedStr": "template"},
    "Module": "block",
}
_LARGEST_NUMBER = 10**300


def from_python(source: bytes) -> Code:
    return _code(parse_python(source)[1], 1)


def _code(node: ast.AST, line: int) -> Code:
    line = getattr(node, "lineno", line)
    if code := _statement(node, line) or _expression(node, line):
        return code
    kind = type(node).__name__
    children = [
        child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr_context)
    ]
    return Code(_KINDS.get(kind, kind), line, parts=_each(children, line))


def _each(nodes: "list[ast.AST] | list[ast.expr] | list[ast.stmt]", line: int) -> list[Code]:
    return [_code(node, line) for node in nodes]


def _block(statements: list[ast.stmt], line: int) -> Code:
    # A string by itself is a docstring.
    code = [each for each in _each(statements, line) if each.kind != "string"]
    return Code("block", line, parts=code)


def _statement(node: ast.AST, line: int) -> Code | None:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            kind = "class" if isinstance(node, ast.ClassDef) else "function"
            return Code(
                kind, line, node.name, [_block(node.body, line)], _each(node.decorator_list, line)
            )
        case ast.Assign([ast.Name(name), *_], value) | ast.AnnAssign(
            ast.Name(name), _, ast.expr() as value
        ):
            return Code("assign", line, name, [_code(value, line)])
        case ast.If(test, body, orelse) | ast.While(test, body, orelse):
            kind = "if" if isinstance(node, ast.If) else "loop"
            return Code(
                kind, line, parts=[_code(test, line), _block(body, line), _block(orelse, line)]
            )
        case ast.For() | ast.AsyncFor():
            header = Code("header", line, parts=_each([node.target, node.iter], line))
            return Code(
                "loop", line, parts=[header, _block(node.body, line), _block(node.orelse, line)]
            )
        case ast.With() | ast.AsyncWith():
            managers = _each([item.context_expr for item in node.items], line)
            return Code("with", line, parts=[*managers, _block(node.body, line)])
        case ast.Try(body, handlers, orelse, finalbody):
            catches = [_code(handler, line) for handler in handlers]
            return Code(
                "try", line, parts=[_block(body, line), *catches, _block(orelse + finalbody, line)]
            )
        case ast.ExceptHandler(caught, _, body):
            types = Code("types", line, parts=_each([caught] if caught else [], line))
            return Code("catch", line, parts=[types, _block(body, line)])
        case ast.Expr(value) | ast.Await(value):
            return _code(value, line)
    return None


def _expression(node: ast.AST, line: int) -> Code | None:
    match node:
        case ast.Name(name):
            return Code("name", line, name)
        case ast.Attribute(value, attribute):
            return Code("member", line, attribute, [_code(value, line)])
        case ast.Constant(value):
            return _constant(value, line)
        case ast.Call(callee, arguments, keywords):
            pairs = [Code("pair", k.lineno, k.arg or "", [_code(k.value, line)]) for k in keywords]
            return Code("call", line, parts=[*_each([callee, *arguments], line), *pairs])
        case ast.Lambda(_, body):
            return Code("function", line, parts=[_code(body, line)])
        case ast.UnaryOp(ast.Not(), operand):
            return Code("not", line, parts=[_code(operand, line)])
        case ast.BoolOp(operator, values):
            return Code(type(operator).__name__.lower(), line, parts=_each(values, line))
        case ast.BinOp(left, operator, right):
            return _binary(left, operator, right, line)
        case ast.Compare(left, operators, rights):
            sides = zip([left, *rights], operators, rights, strict=False)
            links = [_binary(*link, line) for link in sides]
            return links[0] if len(links) == 1 else Code("and", line, parts=links)
    return None


def _binary(left: ast.expr, operator: ast.AST, right: ast.expr, line: int) -> Code:
    name = type(operator).__name__
    return Code("binary", line, _OPERATORS.get(name, name), _each([left, right], line))


def _constant(value: object, line: int) -> Code:
    if isinstance(value, str):
        return Code("string", line, value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Code("number", line, repr(float(min(value, _LARGEST_NUMBER))))
    return Code("name" if value in (None, True, False) else "constant", line, repr(value))
