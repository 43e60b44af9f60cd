"""JavaScript, TypeScript, Go and Java as `Code`, from the trees of their semantic forms."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from flakewarden.checks.review.code import Code
from flakewarden.checks.semantic.syntax import Form, decode, tree_of

_FUNCTIONS = {
    *("arrow_function", "function_expression", "function_declaration", "method_definition"),
    *("generator_function", "func_literal", "method_declaration", "lambda_expression"),
}
_LOOPS = {f"{name}_statement" for name in ("for", "for_in", "enhanced_for", "while", "do")}
_BLOCKS = {"statement_block", "block", "program", "source_file", "class_body"}
_NAMES = {"this", "true", "false", "null", "null_literal", "nil", "undefined"}
_WRAPPERS = {"expression_statement", "await_expression", "expression_list", "else_clause"}
_ASSIGNMENTS = {
    *("variable_declarator", "assignment_expression", "assignment_statement"),
    *("short_var_declaration", "const_spec", "var_spec"),
}
_KINDS = {
    **{f"{kind}_statement": kind for kind in ("return", "break", "continue", "throw", "assert")},
    **{"chain &&": "and", "chain ||": "or", "template_string": "template"},
    **{"try_statement": "try", "try_with_resources_statement": "try"},
}
# Tokens whose meaning the kind of their parent already has.
_SYNTAX = {
    *("await", "async", "else", "return", "break", "continue", "throw", "assert", "try", "if"),
    *("new", "?.", ".", ":", ";", "[", "]", "@", "`", "${"),
}
_ANNOTATIONS = ("annotation", "marker_annotation")


def from_forms(path: str, data: bytes) -> Code:
    source = decode(data).encode()
    return _Converter(source).code(tree_of(path, source), 1)


class _Converter:
    def __init__(self, source: bytes) -> None:
        self._line_starts = [0, *(found.end() for found in re.finditer(rb"\n", source))]

    def code(self, form: Form, line: int) -> Code:
        if form.end:  # a form that a rule made up has no place of its own
            line = bisect_right(self._line_starts, form.start)
        parts = [part for part in form.parts if part.text or part.kind not in _SYNTAX]
        if form.kind in _WRAPPERS and len(parts) == 1:
            inner = self.code(parts[0], line)
            inner.is_awaited |= form.kind == "await_expression"
            return inner
        return (
            _leaf(form, line)
            or self._access(form, parts, line)
            or self._operation(form, parts, line)
            or self._statement(form, parts, line)
            or Code(_KINDS.get(form.kind, form.kind), line, form.text, self._each(parts, line))
        )

    def _each(self, forms: Iterable[Form], line: int) -> list[Code]:
        return [self.code(form, line) for form in forms]

    def _access(self, form: Form, parts: list[Form], line: int) -> Code | None:
        match form.kind:
            case "member" | "selector_expression" | "field_access" | "scoped_identifier":
                if form.kind == "member" and parts[-1].kind != "string":
                    return Code("index", line, parts=self._each(parts, line))
                return Code("member", line, parts[-1].text, [self.code(parts[0], line)])
            case "call" | "call_expression" | "new_expression" | "annotation":
                return Code(
                    "call", line, parts=[self.code(parts[0], line), *self._arguments(parts, line)]
                )
            case "marker_annotation":
                return self.code(parts[0], line)
            case "method_invocation":
                target, name = form.part("object"), form.part("name") or form
                owner = self._each([target] if target else [], line)
                callee = Code("member" if target else "name", line, name.text, owner)
                return Code("call", line, parts=[callee, *self._arguments(parts, line)])
        return None

    def _arguments(self, parts: list[Form], line: int) -> list[Code]:
        lists = [part for part in parts[1:] if "argument" in part.kind and "type" not in part.kind]
        return self._each(lists[0].parts if lists else parts[1:], line)

    def _operation(self, form: Form, parts: list[Form], line: int) -> Code | None:
        if form.kind == "binary_expression" and len(form.parts) == 3:
            operator = form.parts[1].kind.replace("===", "==").replace("!==", "!=")
            return Code("binary", line, operator, self._each(form.parts[::2], line))
        if form.kind == "unary_expression" and parts[0].kind == "!":
            return Code("not", line, parts=self._each(parts[1:], line))
        if form.kind in ("pair", "element_value_pair"):
            return Code("pair", line, parts[0].text, self._each(parts[-1:], line))
        if form.kind in _ASSIGNMENTS and len(parts) > 2:
            target, value = self._each((parts[0], parts[-1]), line)
            if parts[-2].kind not in ("=", ":=") and parts[-2].kind.endswith("="):
                return Code("update", line, target.name, [target, value])
            return Code("assign", line, target.name, [value], target=target)
        return None

    def _statement(self, form: Form, parts: list[Form], line: int) -> Code | None:
        if form.kind in _BLOCKS:
            flat = [
                p
                for part in parts
                for p in (part.parts if part.kind == "statement_list" else [part])
            ]
            return Code("block", line, parts=self._each(flat, line))
        if form.kind in _FUNCTIONS or form.kind in ("class_declaration", "field_declaration"):
            return self._definition(form, parts, line)
        if form.kind == "if_statement":
            return self._if(form, parts, line)
        if form.kind in _LOOPS or form.kind == "catch_clause":
            bodies = [part for part in parts if part.kind in _BLOCKS][-1:]
            header = [part for part in parts if part not in bodies and (part.parts or part.text)]
            body = self.code(bodies[0], line) if bodies else Code("block", line)
            if form.kind in _LOOPS:
                return Code(
                    "loop", line, parts=[Code("header", line, parts=self._each(header, line)), body]
                )
            caught = [t for part in header for t in part.walk() if t.kind == "type_identifier"]
            return Code(
                "catch", line, parts=[Code("types", line, parts=self._each(caught, line)), body]
            )
        return None

    def _definition(self, form: Form, parts: list[Form], line: int) -> Code:
        name = form.part("name")
        modifiers = [each for part in parts if part.kind == "modifiers" for each in part.parts]
        annotations = self._each((each for each in modifiers if each.kind in _ANNOTATIONS), line)
        if form.kind == "field_declaration":
            rest = [part for part in parts if part.kind != "modifiers"]
            return Code("field", line, parts=self._each(rest, line), decorators=annotations)
        kind = "class" if form.kind == "class_declaration" else "function"
        if name and name.end:
            line = bisect_right(self._line_starts, name.start)
        return Code(
            kind, line, name.text if name else "", self._each(parts[-1:], line), annotations
        )

    def _if(self, form: Form, parts: list[Form], line: int) -> Code:
        first, condition = form.part("initializer"), form.part("condition") or parts[0]
        bodies = self._each((part for part in parts if part not in (first, condition)), line)
        # Go's `if err := f(); err != nil` keeps its first statement last.
        rest = self._each([first] if first else [], line)
        return Code(
            "if",
            line,
            parts=[self.code(condition, line), *(bodies or [Code("block", line)]), *rest],
        )


def _leaf(form: Form, line: int) -> Code | None:
    if form.kind in ("string", "text"):
        return Code("string", line, form.text)
    if form.kind == "number":
        value = re.match(r"\(?(\d[\d.e+-]*)(?:,|$)", form.text)
        return (
            Code("number", line, repr(float(value[1])))
            if value
            else Code("constant", line, form.text)
        )
    if form.kind in _NAMES or (form.kind.endswith("identifier") and not form.parts):
        return Code("name", line, form.text)
    return None
