"""Reads Python, with the interpreter's own parser."""

import ast
import io
import re
import sys
import threading
import tokenize
import warnings
from importlib.util import decode_source

from flakewarden.checks.semantic.form import DoesNotParse, Form, Reading, words_of

_FILE_NAME = "flakewarden-judged-file"
_SPELLING = {"ctx", "kind", "simple", "type_comment", "type_ignores"}
_TYPING = {"typing", "typing_extensions"}
# Before 3.11.8, threads that parse at once corrupt a shared depth counter.
_PARSER = threading.Lock()

# A judged file's odd escapes are not ours to warn about; catch_warnings is not thread-safe.
warnings.filterwarnings("ignore", module=_FILE_NAME)


def read(source: bytes) -> Reading:
    text, module = parse_python(source)
    eraser = _Eraser()
    eraser.erase(module)
    body = [(statement, _form(statement)) for statement in module.body]
    used = {name for _, form in body for name in _names(form)}
    types = [_form(node) for node in eraser.types]
    typed = {name for form in types for name in _names(form, quoted=True)}
    comments = [
        token.string[1:]
        for token in tokenize.generate_tokens(io.StringIO(text).readline)
        if token.type == tokenize.COMMENT and not tokenize.cookie_re.match(token.string)
    ]
    return Reading(
        code=[form.digest() for _, form in body],
        types=[form.digest() for form in types],
        comments=words_of(comments + eraser.docstrings),
        for_types=frozenset(
            form.digest() for node, form in body if _imports_a_type(node, used, typed)
        ),
    )


def parse_python(source: bytes) -> tuple[str, ast.Module]:
    try:
        text = decode_source(source)
    except (SyntaxError, ValueError, LookupError) as error:
        raise DoesNotParse("not in the encoding that it declares, or else UTF-8") from error
    try:
        with _PARSER:
            return text, ast.parse(text, _FILE_NAME)
    except (SyntaxError, ValueError) as error:
        line = getattr(error, "lineno", None) or 1
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise DoesNotParse(f"line {line}, read as Python {version}") from error


class _Eraser:
    """Takes out of a tree what does not run, and keeps it for naming the refusal."""

    def __init__(self) -> None:
        self.types: list[ast.AST] = []
        self.docstrings: list[str] = []

    def erase(self, module: ast.Module) -> None:
        pending: list[tuple[ast.AST, bool]] = [(module, False)]
        while pending:
            node, in_class = pending.pop()
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                in_class = False
                if not node.decorator_list:
                    self._signature(node)
            in_class = in_class or isinstance(node, ast.ClassDef)
            for name in ("body", "orelse", "finalbody"):
                if isinstance(block := getattr(node, name, None), list):
                    block[:] = [kept for each in block for kept in self._statement(each, in_class)]
            children = ast.iter_child_nodes(node)
            pending.extend((child, in_class) for child in children if type(child) is not ast.Name)

    def _signature(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for argument in ast.iter_child_nodes(function.args):
            if isinstance(argument, ast.arg) and argument.annotation:
                self.types.append(argument.annotation)
                argument.annotation = None
        if function.returns:
            self.types.append(function.returns)
            function.returns = None
        if parameters := getattr(function, "type_params", None):  # Python 3.12 and later
            self.types.extend(parameters)
            parameters.clear()

    def _statement(self, statement: ast.stmt, in_class: bool) -> list[ast.stmt]:
        match statement:
            case ast.Expr(ast.Constant(str(text))):
                self.docstrings.append(text)
                return []
            case ast.Pass() | ast.Expr(ast.Constant()):
                return []
            case ast.AnnAssign(target, annotation, value) if not in_class:
                self.types.append(annotation)
                return [ast.Assign([target], value)] if value else []
            case ast.If(ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                self.types += [statement.test, *statement.body]
                return [k for each in statement.orelse for k in self._statement(each, in_class)]
            case ast.Import(names):
                return [ast.Import([name]) for name in names]
            case ast.ImportFrom(module, names, level):
                ordered = sorted(names, key=lambda name: (name.name, name.asname or ""))
                return [ast.ImportFrom(module, [name], level) for name in ordered]
            case ast.Delete([ast.Tuple(targets)]):
                return [ast.Delete(targets)]
        return [statement]


def _form(root: ast.AST) -> Form:
    top: list[Form] = []
    pending: list[tuple[object, list[Form]]] = [(root, top)]
    while pending:
        value, siblings = pending.pop()
        kind, text, children = _open(value)
        parts: list[Form] = []
        siblings.append(Form(kind, parts, text))
        pending.extend([(child, parts) for child in reversed(children)])
    return top[0]


def _open(value: object) -> tuple[str, str, list[object]]:
    match value:
        case ast.Name(name):
            return "name", name, []
        case ast.Constant(str(text)) | ast.JoinedStr([ast.Constant(str(text))]):
            return "string", text, []
        case ast.JoinedStr([]):
            return "string", "", []
        case ast.BoolOp(operator, operands):
            return "chain &&" if isinstance(operator, ast.And) else "chain ||", "", [*operands]
        case ast.AST():
            fields = [field for name, field in ast.iter_fields(value) if name not in _SPELLING]
            return type(value).__name__, "", fields
        case list():
            return "list", "", value
    # hex() has no limit on digits, as repr() has.
    return "value", hex(value) if type(value) is int else repr(value), []


def _names(form: Form, *, quoted: bool = False) -> list[str]:
    kinds = ("name", "string") if quoted else ("name",)
    return [n for part in form.walk() if part.kind in kinds for n in re.findall(r"\w+", part.text)]


def _imports_a_type(statement: ast.stmt, used: set[str], typed: set[str]) -> bool:
    """Whether an import serves only types.

    Any other unused import stays: it may bring in a fixture or a side effect.
    """
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    alias = statement.names[0]
    module = getattr(statement, "module", alias.name)
    name = alias.asname or alias.name.partition(".")[0]
    if (module, name) == ("__future__", "annotations"):
        return True
    return name not in used and (name in typed or module in _TYPING)
