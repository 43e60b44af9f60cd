"""Gives a test the one fixture, import, folder or value for which it leaned on another."""

import re
from collections.abc import Iterator

from flakewarden.checks.repairs.python import guards, tree
from flakewarden.checks.repairs.python.borrowing import import_line
from flakewarden.checks.repairs.python.imports import imports_of
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft
from flakewarden.checks.repairs.python.reach import Reach


def its_fixture(leak: Leak) -> Iterator[Draft]:
    """The setter only asked for a fixture, which this test can do too."""
    victim, maker = leak.victim, leak.maker
    if not maker or not maker.fixture or leak.project.fixture(maker.name, victim) != maker:
        return
    module, summary = victim.module, f"Have {victim.name} ask for the {maker.name} fixture"
    if guards.takes_fixtures(victim):
        yield Draft(summary, module, module.add_parameters(victim.node, maker.name))
    else:
        mark = leak.project.imports(module).of("pytest", "mark.usefixtures")
        line, at = (
            f"@{mark}({module.string(maker.name)})",
            module.line_start(victim.node.start_byte),
        )
        yield Draft(summary, module, [module.insert(at, module.margin(victim.node), [line])])


def its_import(leak: Leak) -> Iterator[Draft]:
    """It uses a module, or what a module registers, that only another test imports."""
    module, clues, lines = leak.victim.module, leak.clues, []
    if clues and clues.what == "module":
        lines.append(f"import {clues.subject}")
    elif clues and clues.change == "added" and clues.holder_type == "module" and clues.path:
        is_module = clues.type == "module" and len(clues.path) == 1
        lines += [f"import {clues.module}.{clues.path[0].name}"] * is_module
    scope = leak.maker.node if leak.maker else None
    own = (one for one in imports_of(leak.module, scope) if one.statement == leak.statement)
    lines += filter(None, (import_line(one, leak.module, module) for one in own if one.name != "*"))
    for line in lines:
        name = line.split()[-1]
        is_used = name.partition(".")[0] in module.names(module.root)
        note = "" if is_used else f"  # noqa: F401 ({leak.victim.name} needs it loaded)"
        yield Draft(f"Import {name} where {leak.victim.name} needs it", module, [], [line + note])


def its_folder(leak: Leak) -> Iterator[Draft]:
    clues, victim = leak.clues, leak.victim
    if not clues or clues.what != "folder" or clues.change != "added":
        return
    if not clues.subject.startswith(("/", "~", "$")):
        module, first = victim.module, tree.body(victim.node)[0]
        make = leak.project.imports(module).of("os", "makedirs")
        edit = module.before(first, f"{make}({module.string(clues.subject)}, exist_ok=True)")
        yield Draft(f"Have {victim.name} make {clues.subject} itself", module, [edit])


def its_value(leak: Leak) -> Iterator[Draft]:
    """The setter assigns a literal, which this test can do for its own time."""
    clues, victim, module = leak.clues, leak.victim, leak.victim.module
    if not clues or not clues.after:
        return
    if not leak.statement or not tree.assignment(leak.statement) or len(leak.stack) > 1:
        return
    reach = Reach(module, leak.project.imports(module), clues)
    value = reach.literal(clues.after)
    if clues.what == "variable":
        key, environ = module.string(clues.subject), reach.imports.of("os", "environ")
        line = f"monkeypatch.setenv({key}, {value})"
        patcher = reach.patcher("dict", environ, f"{{{key}: {value}}}")
    elif clues.what == "value" and clues.path and (holder := reach.to(clues.path[:-1])):
        last = clues.path[-1]
        loose = ", raising=False" * (clues.change == "added" and last.by == "attribute")
        method = "setattr" if last.by == "attribute" else "setitem"
        line = f"monkeypatch.{method}({holder}, {reach.key(last)}, {value}{loose})"
        if last.by == "attribute":
            create = ["create=True"] * bool(loose)
            patcher = reach.patcher("object", holder, reach.key(last), value, *create)
        else:
            patcher = reach.patcher("dict", holder, f"{{{reach.key(last)}: {value}}}")
    else:
        return
    if guards.takes_fixtures(victim):
        asked = module.add_parameters(victim.node, "monkeypatch")
        edits = [*asked, module.at_start(victim.node, line)]
    elif victim.cls and module.name(victim.cls) in re.findall(r"\w+", patcher):
        return  # a decorator cannot name the class that it stands in
    else:
        at = module.line_start(victim.node.start_byte)
        edits = [module.insert(at, module.margin(victim.node), [f"@{patcher}"])]
    yield Draft(f"Have {victim.name} set {leak.name} itself", module, edits)
