"""Reloads a module again, after a test that reloaded it under its patches."""

from collections.abc import Iterator

from flakewarden.checks.repairs.python import guards, hooks, names, tree
from flakewarden.checks.repairs.python.imports import imports_of
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, callee


def once_more(leak: Leak) -> Iterator[Draft]:
    """What is set up first is torn down last, when the patches are gone."""
    test, module = leak.maker, leak.module
    if not test or not test.is_test:
        return
    calls = (one for one in names.calls_in(test.node) if callee(module, one).endswith("reload"))
    written = {module.text(given) for one in calls for given in tree.arguments(one)}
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
