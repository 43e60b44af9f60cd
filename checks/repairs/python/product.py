"""State that the product shares by mistake. A reset in the tests would only hide that.

It is a mistake when the line that writes the state does not know that it is shared: it changes a
parameter's default, a class's container that it only ever reaches through `self`, or a global
that it has under a local name.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import hooks, tree
from flakewarden.checks.repairs.python.imports import Imports
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, Function, functions_in, is_product
from flakewarden.checks.repairs.python.shared import Shared, shared_as

_MEANT = re.compile(r"(?i)cache|memo|regist|instance|shared|singleton|borg|pool")


def _home(leak: Leak) -> Module | None:
    return leak.project.module(leak.clues.module_file) if leak.clues else None


def _default(leak: Leak) -> tuple[Function, Node] | None:
    """The function and the parameter whose default holds the state."""
    path = leak.clues.path if leak.clues else ()
    at = next((at for at, step in enumerate(path) if step.by == "default"), 0)
    if not at or not (module := _home(leak)) or _MEANT.search(path[at].name):
        return None
    above = [step.name for step in path[:at]]
    for function in functions_in(module, module.root):
        is_there = not function.cls or module.name(function.cls) in above
        if function.name in above and is_there:
            for one in tree.parts(tree.field(function.node, "parameters")):
                if "default" in one.type and module.name(one) == path[at].name:
                    return function, one
    return None


def _of_instances(leak: Leak) -> Shared | None:
    """A container in a class's body that the project treats as each instance's own."""
    clues, module = leak.clues, _home(leak)
    if not clues or not module or len(clues.path) < 2 or not is_product(module.path):
        return None
    owner, name = (step.name for step in clues.path[:2])
    cls = module.member(module.root, owner)
    methods = functions_in(module, cls) if cls and cls.type == tree.CLASS else []
    if (
        not methods
        or _MEANT.search(f"{owner} {name}")
        or (len(clues.path), clues.change) == (2, "rebound")
    ):
        return None
    shared = shared_as(methods[0], f"self.{name}")
    on_the_class = re.compile(
        rf"(?:\b(?:cls|__class__|[A-Z]\w*)|\))\.{re.escape(name)}\b|__dict__ ="
    )
    others = (one for one in leak.project.mentioning(f".{name}") if is_product(one.path))
    is_meant = any(on_the_class.search(one.text(one.root)) for one in others)
    is_written = any(not is_product(one.file) for one in leak.stack[-1:])
    if not shared or is_meant or is_written or module.member(shared.home, "__new__"):
        return None
    return shared if shared.is_data or module.text(shared.value).endswith("()") else None


def _alias(leak: Leak) -> tuple[Module, Node] | None:
    """The `DEFAULTS` of `options = DEFAULTS`, where the product goes on to change `options`."""
    clues, frame = leak.clues, leak.stack[-1] if leak.stack else None
    if not clues or not clues.path or not frame or not is_product(frame.file):
        return None
    module = leak.project.module(frame.file)
    if not module or not (statement := module.statement_at(frame.line)):
        return None
    held = [step.name for step in clues.path[:2] if step.by == "attribute"][-1:]
    if (
        not held
        or held[0] in module.names(statement)
        or not re.search(r"(?i)default|^[A-Z_]+$", held[0])
    ):
        return None
    scope = module.class_at(frame.line) or module.function_at(frame.line)
    for sides in filter(None, map(tree.assignment, tree.nodes(scope))) if scope else ():
        target, value = sides
        is_it = module.text(value).rpartition(".")[2] == held[0] and not _MEANT.search(held[0])
        # The line may change a part of it, which a loop has handed on.
        is_near = tree.around(value, tree.FUNCTION) == tree.around(statement, tree.FUNCTION)
        if is_it and (is_near or module.text(target) in module.text(statement)):
            return module, value
    return None


def is_its_fault(leak: Leak) -> bool:
    return bool(_default(leak) or _of_instances(leak) or _alias(leak))


def at_the_root(leak: Leak) -> Iterator[Draft]:
    if found := _default(leak):
        yield from _without_default(leak.project.imports(found[0].module), *found)
    elif shared := _of_instances(leak):
        yield from _for_each_instance(shared)
    elif aliased := _alias(leak):
        module, value = aliased
        name, deep = module.text(value), leak.project.imports(module).of("copy", "deepcopy")
        for copy in (f"{name}.copy()", f"{deep}({name})"):
            yield Draft(f"Copy {name} before changing it", module, [module.replace(value, copy)])


def _without_default(imports: Imports, function: Function, parameter: Node) -> Iterator[Draft]:
    module, value = function.module, tree.field(parameter, "value")
    name = module.name(parameter)
    edits = [module.replace(value, "None")]
    if kind := parameter.child_by_field_name("type"):
        optional = imports.out_of("typing", "Optional")
        if not re.search("Optional|None|Any", module.text(kind)):
            edits.append(module.replace(kind, f"{optional}[{module.text(kind)}]"))
    lines = f"if {name} is None:", f"    {name} = {module.text(value)}"
    summary = f"Stop sharing the default {name} between calls of {function.name}"
    yield Draft(summary, module, [*edits, module.at_start(function.node, *lines)])


def _for_each_instance(shared: Shared) -> Iterator[Draft]:
    module, cls = shared.module, shared.home
    if not (lines := shared.building(shared.name)):
        return
    if init := module.member(cls, "__init__"):
        added = module.at_start(init, *lines)
    elif tree.decorators(cls):
        return  # such as `dataclass`, which writes its own
    elif module.bases(cls):
        inner = hooks.deeper([*lines, "super().__init__(*args, **kwargs)"])
        added = hooks.define(module, cls, ["def __init__(self, *args, **kwargs):", *inner])
    else:
        added = hooks.define(module, cls, ["def __init__(self):", *hooks.deeper(lines)])
    summary = f"Give each {module.name(cls)} its own {shared.word}"
    yield Draft(summary, module, [*hooks.remove(module, *shared.statements), added])
