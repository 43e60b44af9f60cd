"""Cures for state inside the project's own modules, by the means that those already offer."""

import re
from collections.abc import Iterator
from itertools import product

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.script.cures import Cure, afterwards, at_its_end, beforehand
from flakewarden.checks.repairs.script.imports import imported, specifier_of
from flakewarden.checks.repairs.script.leak import Leak, literal
from flakewarden.checks.repairs.script.restoring import emptying
from flakewarden.checks.repairs.script.source import FUNCTIONS, Script, arguments, receiver
from flakewarden.checks.teeth.braced_forms import parts

_RESETS = re.compile(r"reset|clear|restore|stop|close|dispose|destroy|clean|tear|flush", re.I)
_LITERALS = ("string", "number", "true", "false", "null")
_OPPOSITES = {"register": "unregister", "add": "remove", "enable": "disable", "on": "off"}


def _modules(leak: Leak) -> list[Script]:
    paths = dict.fromkeys([leak.clues.file, *(frame.file for frame in leak.culprit.stack[::-1])])
    found = (Script.read(leak.sources, path) for path in paths if path != leak.script.path)
    return [module for module in found if module]


def _is_exported(module: Script, name: str) -> bool:
    listed = r"(?:export|module\.exports\s*=)\s*\{[^}]*?"
    declared = r"export\s+(?:async\s+)?(?:function|const|let)\s+"
    pattern = rf"(?:{listed}|{declared}|exports\.)\b{re.escape(name)}\b"
    return bool(re.search(pattern, module.source.decode()))


def _named(leak: Leak, module: Script, name: str) -> tuple[str, list[Edit]]:
    prefix, edits = imported(leak.script, specifier_of(leak.script, module.path), name)
    return prefix + name, edits


def _functions(module: Script) -> Iterator[tuple[str, Node]]:
    for function in module.find(*FUNCTIONS):
        holder = function.parent or function
        name = module.field(function, "name") or module.field(holder, "name")
        yield (
            name or module.field(holder, "key") or module.field(holder, "left").split(".")[-1],
            function,
        )


def _needs_nothing(module: Script, function: Node) -> bool:
    given = parts(function.child_by_field_name("parameters"))
    is_optional = (
        re.match(r"\.\.\.|[\w$]+\s*(?:\?|(?::[^=]*)?=(?!>))", module.text(one)) for one in given
    )
    return all(is_optional) and not function.child_by_field_name("parameter")


def _calls(leak: Leak) -> list[Node]:
    found = leak.script.find("call_expression", within=leak.statement) if leak.statement else []
    return [c for c in found if not re.match(r"expect\b", leak.script.field(c, "function"))]


def _undo(leak: Leak, summary: str, line: str, *needed: Node) -> Iterator[Cure]:
    if all(map(leak.is_shared, needed)):
        yield afterwards(leak, summary, line)
    else:
        yield from at_its_end(leak, summary, line)


def cure_by_reset(leak: Leak) -> Iterator[Cure]:
    """Calls a function or method such as `reset()` whose code names the state."""
    script, clues = leak.script, leak.clues
    words = re.findall(r"[\w$]+", clues.root + clues.path)
    words = ["clearInterval", "clearTimeout"] if clues.what == "pending timer" else words
    for module in _modules(leak):
        for name, function in _functions(module):
            touches = set(words) & set(re.findall(r"[\w$]+", module.field(function, "body")))
            if not (touches and _RESETS.search(name) and _needs_nothing(module, function)):
                continue
            wait = "await " * module.text(function).startswith("async ")
            if function.type != "method_definition" and _is_exported(module, name):
                called, edits = _named(leak, module, name)
                yield afterwards(leak, f"Call {name}()", f"{wait}{called}();", edits=edits)
                continue
            for owner in filter(None, map(receiver, _calls(leak))):
                called = f"{script.text(owner)}.{name}()"
                yield from _undo(leak, f"Call {called}", f"{wait}{called};", owner)


def _awaiting(call: Node) -> str:
    return "await " if call.parent and call.parent.type == "await_expression" else ""


def cure_by_old_value(leak: Leak) -> Iterator[Cure]:
    """Makes the same call again, with the old value in place of the new one."""
    script, was, now = leak.script, leak.clues.was, leak.clues.now
    for call in _calls(leak) if was else ():
        function, given = call.child_by_field_name("function"), arguments(call)
        literals = script.find(*_LITERALS, within=call)
        values = [one for one in literals if now and script.text(one) == literal(script, now)]
        if len(given) == 1 and re.search(r"\bset[A-Z]", script.text(function)):
            values = values or given
        if was and function and len(values) == 1:
            head = script.source[call.start_byte : values[0].start_byte].decode()
            tail = script.source[values[0].end_byte : call.end_byte].decode()
            line = f"{_awaiting(call)}{head}{literal(script, was)}{tail};"
            yield from _undo(leak, f"Restore {leak.culprit.name}", line, function)


def cure_by_opposite(leak: Leak) -> Iterator[Cure]:
    """Calls `unregister` for `register`, and the like."""
    script = leak.script
    offered = {name: (at, one) for at in _modules(leak) for name, one in _functions(at)}
    for call, (verb, opposite) in product(_calls(leak), _OPPOSITES.items()):
        owner, called = receiver(call), script.field(call, "function").rpartition(".")[2]
        name = opposite + called.removeprefix(verb)
        if not (called.startswith(verb) and name in offered):
            continue
        module, function = offered[name]
        taken = arguments(call)[: len(parts(function.child_by_field_name("parameters")))]
        summary, listed = f"Call {name}()", ", ".join(map(script.text, taken))
        if owner:
            line = f"{_awaiting(call)}{script.text(owner)}.{name}({listed});"
            yield from _undo(leak, summary, line, owner, *taken)
        elif _is_exported(module, name) and all(map(leak.is_shared, taken)):
            named, edits = _named(leak, module, name)
            yield afterwards(leak, summary, f"{_awaiting(call)}{named}({listed});", edits=edits)


def cure_by_emptying(leak: Leak) -> Iterator[Cure]:
    """Empties a collection that a module exports, and the test's file does not yet import."""
    clues = leak.clues
    if clues.what != "items" or not clues.empty or leak.name or "#" in clues.path:
        return
    module = Script.read(leak.sources, clues.file)
    if module and _is_exported(module, clues.root):
        root, edits = _named(leak, module, clues.root)
        line = emptying(root + clues.path, clues.type)
        yield beforehand(leak, f"Empty {leak.culprit.name}", line, edits=edits)
