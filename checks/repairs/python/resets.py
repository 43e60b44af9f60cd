"""The guards that call the project's own way to undo or reset something."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.diagnosis.tracing.state_clues import Step
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.imports import imports_of
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, callee, functions_in
from flakewarden.checks.repairs.python.reach import Reach

_RESETS = re.compile(
    r"(?i)(?:^|_)(?:reset|clear|clean_?up|flush|purge|restore|invalidate|forget|"
    r"(?:unregister|remove|delete|drop)_?all)"
)
_OPPOSITES = {
    "register": ("unregister", "deregister"),
    "add": ("remove", "discard", "delete", "del"),
    "create": ("delete", "remove", "drop"),
    "enable": ("disable",),
    "disable": ("enable",),
    "start": ("stop",),
    "open": ("close",),
    "insert": ("remove", "delete"),
    "acquire": ("release",),
    "login": ("logout",),
    "pause": ("resume",),
    "init": ("deinit", "shutdown"),
    "push": ("pop",),
    "connect": ("disconnect",),
    "activate": ("deactivate",),
    "attach": ("detach",),
    "setup": ("teardown",),
    "set": ("unset", "reset"),
    **{
        word: (f"un{word}",)
        for word in ("subscribe", "install", "patch", "load", "lock", "freeze", "bind", "mount")
    },
}
# Those of libraries, and how many of the arguments they take again.
_KNOWN = {"stop": 0, "removeHandler": 1, "removeFilter": 1}


def opposites_of(name: str) -> list[str]:
    """For `add_hook`, `remove_hook` and the like."""
    verb = re.split(r"[^a-z]", name)[0]
    return [one + name.removeprefix(verb) for one in _OPPOSITES.get(verb, ())]


def opposites(leak: Leak) -> Iterator[Guard]:
    """For `a.register(b)`, `a.unregister(b)`."""
    module, statement = leak.module, leak.statement
    if not statement or statement.child_by_field_name("body"):
        return
    for called in names.calls_in(statement):
        receiver, dot, name = callee(module, called).rpartition(".")
        if "(" in receiver.replace("getLogger(", ""):
            continue
        given = tree.arguments(called)
        for opposite in opposites_of(name):
            count = _KNOWN.get(opposite, _takes(leak, opposite))
            if count is None or count > len(given):
                continue
            if not all(_is_stable(module, one) for one in given[:count]):
                continue
            if function := receiver + dot + opposite if dot else _beside(leak, name, opposite):
                yield Guard(
                    verb="Call",
                    subject=f"{opposite}()",
                    function=function,
                    arguments=tuple(map(module.text, given[:count])),
                    follows=True,
                )


def of_the_receiver(leak: Leak) -> Iterator[Guard]:
    """For `store.put(1)`, the method by which the class of `store` resets one."""
    called = leak.statement and tree.call(leak.statement)
    frame = next(iter(leak.stack[1:]), None)
    if not called or not frame or not (module := leak.project.module(frame.file)):
        return
    receiver, _, name = callee(leak.module, called).rpartition(".")
    cls = module.class_at(frame.line)
    if receiver and cls and name == frame.function.rpartition(".")[2]:
        for one in functions_in(module, cls):
            if _RESETS.match(one.name) and one.name[0] != "_" and not _required(one):
                function = f"{receiver}.{one.name}"
                yield Guard(verb="Reset", subject=receiver, function=function, follows=True)


def _is_stable(module: Module, argument: Node) -> bool:
    """Whether writing it again gives the same object."""
    kinds = ("call", "lambda", "keyword_argument", "list_splat", "dictionary_splat")
    is_plain = all(one.type not in kinds for one in tree.nodes(argument))
    return is_plain and not module.tall_strings(argument)


def _beside(leak: Leak, name: str, opposite: str) -> str | None:
    """A function from where the file has imported another."""
    for one in imports_of(leak.module):
        if one.name == name and "." in one.target.lstrip("."):
            return leak.project.imports(leak.module).out_of(one.target.rpartition(".")[0], opposite)
    return opposite if opposite in leak.module.names(leak.module.root) else None


def _takes(leak: Leak, name: str) -> int | None:
    """How many arguments the project's function of this name needs."""
    on_the_way = filter(None, (leak.project.module(one.file) for one in leak.stack[1:]))
    for module in on_the_way if leak.stack else leak.project.mentioning(f"def {name}("):
        for function in functions_in(module, module.root):
            if function.name == name:
                return _required(function)
    return None


def _required(function: Function) -> int:
    given = tree.parts(tree.field(function.node, "parameters"))
    plain = [one for one in given if one.type in ("identifier", "typed_parameter")]
    texts = map(function.module.text, plain)
    return sum(text not in ("self", "cls") and not text.startswith("*") for text in texts)


def _reset(function: str) -> Guard:
    return Guard(verb="Call", subject=f"{function}()", function=function, resets=True)


def with_the_old_value(leak: Leak, reach: Reach) -> Iterator[Guard]:
    """For `set_level(3)`, the same call with the value that was there."""
    clues, module = reach.clues, leak.module
    called = leak.statement and module is reach.module and tree.call(leak.statement)
    if not called or len(given := tree.arguments(called)) != 1 or clues.change != "rebound":
        return
    function = callee(module, called)
    if clues.what == "logger" and function.endswith(".setLevel"):
        saved: str | None = function.removesuffix("setLevel") + "level"
    elif clues.what == "value" and reach.is_hidden and len(clues.path) == 1:
        # A name that is imported keeps the first value.
        first = clues.path[0].name
        reach.imports.add(f"from {clues.module} import {first}")
        yield Guard(subject=first, function=function, arguments=(first,), follows=True)
        return
    elif clues.what == "value" and clues.after == module.text(given[0]).replace('"', "'"):
        is_private = any(step.name.startswith("_") for step in clues.path)
        saved = reach.to(clues.path) if is_private or reach.is_own else None
    else:
        return
    if saved:
        yield Guard(subject=saved, function=function, saved=saved)


def defined_resets(leak: Leak, reach: Reach) -> Iterator[Guard]:
    """The product's functions, and the methods of what holds the state, that reset it."""
    clues = reach.clues
    attributes = [step.name for step in clues.path if step.by == "attribute"]
    paths = dict.fromkeys((clues.module_file, *(one.file for one in leak.stack[1:])))
    for module in filter(None, map(leak.project.module, paths)):
        for function in functions_in(module, module.root):
            if not _RESETS.search(function.name) or _required(function) or function.is_test:
                continue
            named = [name for name in attributes if name in module.names(function.node)]
            if not named or function.fixture:
                continue
            at = next(at for at, step in enumerate(clues.path) if step.name == named[-1])
            if function.cls:
                is_of_class = at == 1 and clues.path[0].name == module.name(function.cls)
                if not at or (is_of_class and not tree.decorators(function.node)):
                    continue
            elif module.path != clues.module_file:
                continue
            holder = clues.path[:at] if function.cls else ()
            if found := reach.to((*holder, Step(by="attribute", name=function.name))):
                yield _reset(found)


def library_resets(reach: Reach) -> Iterator[Guard]:
    """The public way to reset what a library keeps in its private parts."""
    path = reach.clues.path
    at = next((at for at, step in enumerate(path) if at and step.name in reach.foreign), None)
    for name in reach.clues.resets if at else ():
        if found := reach.to((*path[:at], Step(by="attribute", name=name))):
            yield _reset(found)


def borrowed_resets(leak: Leak, module: Module) -> Iterator[Guard]:
    """The calls by which other tests of this file reset what the leaking statement works on."""
    near = {step.name for step in leak.clues.path} if leak.clues else set()
    if leak.statement:
        near |= names.used(leak.module, leak.statement)
    for function in functions_in(module, module.root):
        own = names.locals_of(module, function.node)
        for called in filter(None, map(tree.call, tree.body(function.node))):
            written = callee(module, called)
            words = written.split(".")
            is_reset = _RESETS.search(words[-1]) and not tree.arguments(called)
            is_near = len(words) == 1 or near & set(words[:-1])
            if leak.clues and called.parent == leak.statement:
                continue  # it is the leak
            if is_reset and is_near and words[0] not in own and "(" not in written:
                yield _reset(written)
    for helper in (Function(module, one) for one in tree.definitions(module.root)):
        is_plain = not helper.is_test and not tree.decorators(helper.node)
        if is_plain and _RESETS.search(helper.name) and not _required(helper):
            yield _reset(helper.name)
