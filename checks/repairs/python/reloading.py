"""Undoes the reloading of a module by a test or a fixture."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import guards, hooks, names, restoring, tree
from flakewarden.checks.repairs.python.imports import imports_of
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, callee
from flakewarden.checks.repairs.python.undoing import reach_of


def _reloads(function: Function) -> list[Node]:
    calls = names.calls_in(function.node)
    return [one for one in calls if callee(function.module, one).endswith("reload")]


def with_its_names_put_back(leak: Leak) -> Iterator[Draft]:
    """A reload makes every class anew, while other files keep those that they have imported."""
    maker, clues = leak.maker, leak.clues
    if not maker or not clues or (clues.holder_type, clues.change) != ("module", "rebound"):
        return
    for one in filter(_reloads, (maker, *leak.project.fixtures_of(maker))):
        step = tree.step_of(_reloads(one)[0], one.node)
        reach = reach_of(leak, one.module, one.node)
        for guard in restoring.as_a_whole(reach, clues.path[:-1]) if reach else ():
            if edits := guards.in_function(guard, one, step):
                yield Draft(f"{guard.summary} after {one.title} reloads it", one.module, edits)


def once_more(leak: Leak) -> Iterator[Draft]:
    """What is set up first is torn down last, when the patches are gone."""
    test, module = leak.maker, leak.module
    if not test or not test.is_test:
        return
    written = {module.text(given) for one in _reloads(test) for given in tree.arguments(one)}
    known = {one.name: one.target for one in (*imports_of(module), *imports_of(module, test.node))}
    if len(written) != 1 or (target := known.get(written.pop(), ".")).startswith("."):
        return
    imports, summary = leak.project.imports(module), f"Reload {target} after {test.name}"
    reload, name = imports.of("importlib", "reload"), imports.of(target)
    if register := guards.registrar(test):
        yield Draft(summary, module, [module.at_start(test.node, f"{register}({reload}, {name})")])
        return
    fixture = module.unused(f"reload_{names.word_for(target)}_afterwards", module.root)
    new = [
        f"@{imports.of('pytest', 'fixture')}",
        f"def {fixture}():",
        "    yield",
        f"    {reload}({name})",
    ]
    mark = f"{imports.of('pytest', 'mark.usefixtures')}({module.string(fixture)})"
    above = module.before(
        tree.step_of(test.node, module.root), *new, *hooks.gap(module, module.root)
    )
    yield Draft(summary, module, [above, module.decorate(test.node, mark)])
