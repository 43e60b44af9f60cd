"""Gives a test the one fixture, import, folder, command line, call or value that it leaned on."""

import re
import sys
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import guards, hooks, names, tree
from flakewarden.checks.repairs.python.borrowing import import_line
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.imports import imports_of, meaning, uses_mock
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, Function, Project, callee
from flakewarden.checks.repairs.python.reach import Reach

_AT_HAND = {*sys.stdlib_module_names, "pytest", "mock"}
_FEW_FIXTURES = 2


def its_fixture(leak: Leak) -> Iterator[Draft]:
    """The setter only asked for a fixture, which this test can do too."""
    if leak.maker and leak.maker.fixture:
        yield from _asking(leak.project, leak.victim, leak.maker)


def a_fixture_like(project: Project, user: Function, setter: Function) -> Iterator[Draft]:
    """The file may have a fixture that does what the setter does by hand."""
    done, asked = _deeds(setter), project.fixtures_of(user)
    free = (one for one in project.fixtures_at_hand(user) if one != user and one not in asked)
    alike = [one for one in free if len(_deeds(one) & done) * 2 > len(_deeds(one))]
    for fixture in sorted(alike, key=lambda one: -len(_deeds(one) & done))[:_FEW_FIXTURES]:
        yield from _asking(project, user, fixture)


def _deeds(function: Function) -> set[str]:
    """What it calls, and the texts that it uses."""
    module, steps = function.module, tree.body(function.node)
    inner = [one for step in steps for one in tree.nodes(step)]
    texts = {module.text(one) for one in inner if one.type == "string_content"}
    return texts | {callee(module, one) for one in inner if one.type == "call"}


def _asking(project: Project, user: Function, fixture: Function) -> Iterator[Draft]:
    if project.fixture(fixture.name, user) != fixture:
        return
    module, summary = user.module, f"Have {user.title} ask for {fixture.title}"
    if guards.takes_fixtures(user):
        yield Draft(summary, module, module.add_parameters(user.node, fixture.name))
    elif user.is_test:
        uses = project.imports(module).of("pytest", "mark.usefixtures")
        mark = f"{uses}({module.string(fixture.name)})"
        yield Draft(summary, module, [module.decorate(user.node, mark)])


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


def its_search_path(leak: Leak) -> Iterator[Draft]:
    """What extends `sys.path` is for imports, so the start of a test would be too late."""
    if leak.statement and "sys.path" in leak.module.text(leak.statement):
        yield from its_preamble(leak)


def its_preamble(leak: Leak) -> Iterator[Draft]:
    """What another file does as it is imported, this one does before it imports the product."""
    module, home, statement = leak.victim.module, leak.module, leak.statement
    if leak.maker or not statement or home is module or statement.type in tree.IMPORTS:
        return
    top = [one for one in imports_of(module) if one.statement.parent == module.root]
    foreign = (one.statement for one in top if one.target.partition(".")[0] not in _AT_HAND)
    step = tree.step_of(statement, home.root)
    if not (first := next(foreign, None)) or not (lines := hooks.lines_of(home, step)):
        return
    known = {one.name for one in top if one.statement.start_byte < first.start_byte}
    needed, before = names.read(home, step), list[str]()
    for one in reversed(tree.body(home.root)):
        if one.start_byte < step.start_byte and (names.bound(home, one) - known) & needed:
            before[:0] = [*(hooks.lines_of(home, one, keeps_text=True) or ())]
            needed |= names.read(home, one)
    imports = [line for line in before if line.startswith(("import ", "from "))]
    lines = [*imports, *[""] * bool(imports), *before[len(imports) :], *lines, ""]
    if before[: len(imports)] == imports:
        summary = f"Have {module.path.rpartition('/')[2]} prepare its own imports"
        yield Draft(summary, module, [module.before(first, *lines)])


def its_folder(leak: Leak) -> Iterator[Draft]:
    """It makes the folder in its own terms: a path from the root holds in one working folder."""
    clues, victim, module = leak.clues, leak.victim, leak.victim.module
    if not clues or clues.what != "folder" or clues.change != "added":
        return
    make = leak.project.imports(module).of("os", "makedirs")
    summary = f"Have {victim.name} make the folder that it needs"
    for called in names.calls_in(victim.node):
        name, end = callee(module, called), called.end_byte - 1
        comma, is_plain = ", " * bool(tree.arguments(called)), meaning(module, name) == "os.mkdir"
        # Another test may as well have left the folder itself.
        wanted = ["parents"] * (not is_plain) + ["exist_ok"]
        more = ", ".join(f"{one}=True" for one in wanted if one not in module.text(called))
        if more and (is_plain or name.endswith(".mkdir")):
            renamed = [module.replace(tree.parts(called)[0], make)] * is_plain
            yield Draft(summary, module, [*renamed, Edit(end, end, comma + more)])
    for step in tree.body(victim.node):
        for path in _paths_to(module, step, clues.subject) if module.stands_alone(step) else ():
            yield Draft(summary, module, [module.before(step, f"{make}({path}, exist_ok=True)")])
            return
    if not clues.subject.startswith(("/", "~", "$")):
        edit = module.at_start(
            victim.node, f"{make}({module.string(clues.subject)}, exist_ok=True)"
        )
        yield Draft(summary, module, [edit])


def _paths_to(module: Module, step: Node, folder: str) -> Iterator[str]:
    """`join(a, "out")` for the folder `out`, if the statement has `join(a, "out", b)`."""
    for called in names.calls_in(step):
        given, name = [*map(module.text, tree.arguments(called))], callee(module, called)
        words = [one.strip("'\"/") for one in given]
        if name.endswith("join") and (last := folder.rpartition("/")[2]) in words[1:]:
            yield f"{name}({', '.join(given[: words.index(last, 1) + 1])})"


def its_arguments(leak: Leak) -> Iterator[Draft]:
    """It parses the framework's command line, unless another test has replaced that."""
    clues, victim, module = leak.clues, leak.victim, leak.victim.module
    is_set = clues and clues.module == "sys" and [one.name for one in clues.path[:1]] == ["argv"]
    if not is_set and not leak.reads_arguments:
        return
    found = tree.nodes(leak.statement) if leak.statement else ()
    lists = (one for one in found if one.type == "list" and tree.is_constant(one))
    theirs = [leak.module.text(one) for one in next(map(tree.parts, lists), [])]
    program = module.string("prog")
    is_whole = (
        is_set and leak.statement and len(leak.stack) == 1 and tree.assignment(leak.statement)
    )
    imports = leak.project.imports(module)
    hook = victim.cls and hooks.set_up_of(module, victim.cls)
    users = [victim, *([Function(module, hook)] if hook else [])]
    users = [one for one in users if leak.reads_arguments and one == leak.maker] or users
    for words in ([program], theirs if is_whole else [program, *theirs]):
        argv = f"{imports.of('sys')}.argv"
        guard = guards.setting(module, imports, argv, f"[{', '.join(words)}]")
        for user in users:
            first = tree.body(user.node)[:1]
            if first and (edits := guards.in_function(guard, user, first[0])):
                yield Draft(f"Give {user.title} a command line of its own", module, edits)


def its_loader(leak: Leak) -> Iterator[Draft]:
    """The product fills a global on first use, in a function that takes no arguments."""
    clues, victim, module = leak.clues, leak.victim, leak.victim.module
    if not clues or clues.before != "None" or len(clues.path) != 1 or len(leak.stack) < 3:
        return
    frame, home = leak.stack[-1], leak.project.module(clues.module_file)
    loader = home and frame.file == home.path and home.member(home.root, frame.function)
    if home and loader and not home.parameters(loader):
        imports = leak.project.imports(module)
        # An import in the test makes the name a local, which is not bound at its start.
        is_local = frame.function in names.locals_of(module, victim.node)
        name = (imports.of if is_local else imports.out_of)(clues.module, frame.function)
        edit = module.at_start(victim.node, f"{name}()")
        yield Draft(f"Have {victim.name} load {clues.path[0].name} first", module, [edit])


def its_value(leak: Leak) -> Iterator[Draft]:
    """The setter assigns a literal, which this test can do for its own time."""
    clues, victim, module = leak.clues, leak.victim, leak.victim.module
    if not clues or not clues.after:
        return
    if not leak.statement or not tree.assignment(leak.statement) or len(leak.stack) > 1:
        return
    reach = Reach(module, leak.project.imports(module), clues)
    value, plain = reach.literal(clues.after), None
    if clues.what == "variable":
        key, environ = module.string(clues.subject), reach.imports.of("os", "environ")
        line = f"monkeypatch.setenv({key}, {value})"
        patcher = reach.imports.patcher("dict", environ, f"{{{key}: {value}}}")
    elif clues.what == "value" and clues.path and (holder := reach.to(clues.path[:-1])):
        last = clues.path[-1]
        loose = ", raising=False" * (clues.change == "added" and last.by == "attribute")
        method = "setattr" if last.by == "attribute" else "setitem"
        line = f"monkeypatch.{method}({holder}, {reach.key(last)}, {value}{loose})"
        if last.by == "attribute":
            create = ["create=True"] * bool(loose)
            patcher = reach.imports.patcher("object", holder, reach.key(last), value, *create)
            whole = f"{holder}.{last.name}"
            plain = None if loose else guards.setting(module, reach.imports, whole, value)
        else:
            patcher = reach.imports.patcher("dict", holder, f"{{{reach.key(last)}: {value}}}")
    else:
        return
    if guards.takes_fixtures(victim):
        asked = module.add_parameters(victim.node, "monkeypatch")
        edits = [*asked, module.at_start(victim.node, line)]
    elif not victim.takes_patchers or (plain and not uses_mock(module)):
        guard = plain or Guard(subject=leak.name, manager=patcher)
        edits = guards.in_function(guard, victim, tree.body(victim.node)[0])
    elif victim.cls and module.name(victim.cls) in re.findall(r"\w+", patcher):
        return  # a decorator cannot name the class that it stands in
    else:
        edits = [module.decorate(victim.node, patcher)]
    yield Draft(f"Have {victim.name} set {leak.name} itself", module, edits)
