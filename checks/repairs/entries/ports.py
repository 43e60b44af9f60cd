"""Lets the system pick a test's port."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.candidate import Candidate
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.entries.places import Case, InPython
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.imports import Imports
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import callee
from flakewarden.checks.repairs.script.source import Script, arguments

# Where a socket, a server of socketserver and one of asyncio say which port they were given.
_GIVEN = ("getsockname()[1]", "server_address[1]", "sockets[0].getsockname()[1]")
_NAMED_BY = {"variable_declarator": "name", "assignment_expression": "left"}


def _in_address(port: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=:){re.escape(port)}(?!\d)")


def _constants(module: Module, port: str) -> list[tuple[Node, Node]]:
    return [sides for sides in tree.assignments(module.root) if module.text(sides[1]) == port]


def _spellings(module: Module, scope: Node, port: str) -> list[Node]:
    """The number itself, the constants that hold it, and the addresses that have it."""
    names = {port, *(module.text(name) for name, _ in _constants(module, port))}
    return [
        one
        for one in tree.nodes(scope)
        if (one.type in ("integer", "identifier") and module.text(one) in names)
        or (one.type == "string" and _in_address(port).search(module.text(one)))
    ]


def _reading(module: Module, node: Node, port: str, name: str) -> Edit:
    """This spelling of the port, with a variable in its place."""
    text = module.text(node)
    if node.type != "string":
        return module.replace(node, name)
    if "f" not in re.split("['\"]", text)[0].lower():
        text = "f" + text.replace("{", "{{").replace("}", "}}")
    return module.replace(node, _in_address(port).sub(f"{{{name}}}", text))


def in_python(case: Case) -> Iterator[Candidate]:
    port, summary = str(case.culprit.clues.get("port")), f"Give {case.test_name} a free port"
    for place in case.in_python():
        module, body = place.module, tree.field(place.function, "body")
        if not (spellings := _spellings(module, body, port)):
            continue
        constants = _constants(module, port)
        is_shared = len(_spellings(module, module.root, port)) > len(spellings) + 2 * len(constants)
        if constants and is_shared:  # as by a fixture that serves, and the tests that call it
            yield module.candidate(summary, _found_for_all(module, constants[0][1], port))
        for edits in (*_bound_to_any(place, spellings, port), _found_free(place, port)):
            yield module.candidate(summary, edits)


def _bound_to_any(place: InPython, spellings: list[Node], port: str) -> Iterator[list[Edit]]:
    """Binds port 0, and asks what was bound for its port."""
    module, function, statement = place
    first, *later = spellings
    if first.type == "string" or tree.statement_of(first) != statement:
        return
    if not later:
        yield [module.replace(first, "0")]
    elif holder := _holder(module, statement):
        name = module.unused("port", function)
        uses = [_reading(module, one, port, name) for one in later]
        is_socket = ".bind(" in module.text(statement).partition("\n")[0]
        for given in _GIVEN[:1] if is_socket else _GIVEN[1:]:
            line, is_with = f"{name} = {holder}.{given}", statement.type == "with_statement"
            asked = module.at_start(statement, line) if is_with else module.after(statement, line)
            yield [module.replace(first, "0"), asked, *uses]


def _holder(module: Module, statement: Node) -> str | None:
    """What holds the socket once this statement has bound it."""
    if sides := tree.assignment(statement):
        return module.text(sides[0])
    if call := tree.call(statement):
        holder, _, method = callee(module, call).rpartition(".")
        return holder if method == "bind" else None
    names = (one for one in tree.nodes(statement) if one.type == "as_pattern_target")
    return next(map(module.text, names), None) if statement.type == "with_statement" else None


def _finder(module: Module, above: Node) -> tuple[str, list[Edit]]:
    """The call that finds a free port, and the edits that define it above this node."""
    imports, helper = Imports(module), module.unused("free_port", module.root)
    step = tree.step_of(above, module.root)
    gap = module.syntax.source[: module.before(step).start]
    lines = [
        *[""] * (3 - len(gap) + len(gap.rstrip(b"\n")) if gap else 0),
        f"def {helper}():",
        f"    with {imports.of('socket', 'socket')}() as probe:",
        f"        probe.bind(({module.string('127.0.0.1')}, 0))",
        "        return probe.getsockname()[1]",
        "",
        "",
    ]
    return f"{helper}()", [*imports.edits, module.before(step, *lines)]


def _found_free(place: InPython, port: str) -> list[Edit]:
    """For a server that has to be told its port."""
    module, function, _ = place
    (found, edits), name = _finder(module, function), module.unused("port", function)
    spellings = _spellings(module, tree.field(function, "body"), port)
    uses = (_reading(module, one, port, name) for one in spellings)
    return [*edits, module.at_start(function, f"{name} = {found}"), *uses]


def _found_for_all(module: Module, value: Node, port: str) -> list[Edit]:
    """The constant holds a free port, and whatever spells the number reads the constant."""
    found, edits = _finder(module, value)
    name = module.text(tree.field(value.parent or value, "left"))
    others = (one for one in _spellings(module, module.root, port) if one.type != "identifier")
    return edits + [_reading(module, one, port, found if one == value else name) for one in others]


def in_script(case: Case) -> Iterator[Candidate]:
    port = str(case.culprit.clues.get("port"))
    for script, block, statement in case.in_script():
        names = {port} | {
            script.field(one, "name")
            for one in script.find("variable_declarator")
            if script.field(one, "value") == port
        }
        for call in script.find("call_expression", within=statement):
            holder, _, method = script.field(call, "function").rpartition(".")
            given = arguments(call)
            if method == "listen" and given and script.text(given[0]) in names:
                if call.parent and (side := _NAMED_BY.get(call.parent.type)):
                    holder = script.field(call.parent, side)  # as in `server = app.listen(...)`
                # What a hook starts is used by the tests of its group.
                scope = block.body if block.kind == "test" else block.statement.parent or block.body
                uses = _script_uses(script, scope, names, port, _address(script, holder))
                edits = [Edit(*given[0].byte_range, "0")]
                edits += (edit for edit in uses if edit.start != given[0].start_byte)
                yield script.candidate(f"Give {case.test_name} a free port", edits)


def _address(script: Script, server: str) -> str:
    if script.is_typed:
        return f"({server}.address() as {{ port: number }}).port"
    return f"{server}.address().port"


def _script_uses(
    script: Script, scope: Node, names: set[str], port: str, given: str
) -> Iterator[Edit]:
    kinds = ("number", "identifier", "shorthand_property_identifier", "string", "string_fragment")
    for node in script.find(*kinds, within=scope):
        text, above = script.text(node), node.parent.type if node.parent else ""
        if node.type.startswith("string"):
            with_port = _in_address(port).sub(lambda _: f"${{{given}}}", text)
            if with_port != text and above != "string":
                is_quoted = node.type == "string"
                yield Edit(*node.byte_range, f"`{with_port[1:-1]}`" if is_quoted else with_port)
        elif text in names and above != "variable_declarator":
            is_shorthand = node.type.startswith("shorthand")
            yield Edit(*node.byte_range, f"{text}: {given}" if is_shorthand else given)
