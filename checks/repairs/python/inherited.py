"""Has a hook call the one that it overrides, whose counterpart runs without it."""

from collections.abc import Iterator

from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, callee


def its_base_hook(leak: Leak) -> Iterator[Draft]:
    polluter = leak.culprit and leak.culprit.test and leak.project.test(leak.culprit.test)
    for test in dict.fromkeys((polluter or leak.maker, leak.victim)):
        if test and test.cls:
            for name in (*hooks.PER_TEST, *hooks.PER_TEST.values()):
                yield from _calling_base(leak, test, name)


def _calling_base(leak: Leak, test: Function, name: str) -> Iterator[Draft]:
    module = test.module
    if not (cls := test.cls) or not (hook := module.member(cls, name)) or not tree.body(hook):
        return
    if any(callee(module, one).endswith(f".{name}") for one in names.calls_in(hook)):
        return
    bases = [Function(module, one) for one in module.lineage(cls)[1:]]
    # A base from another file is known only if the leak is in one of its hooks.
    if leak.maker and leak.maker.cls and leak.module.name(leak.maker.cls) in module.bases(cls):
        bases.append(Function(leak.module, leak.maker.cls))
    found = (
        Function(one.module, node) for one in bases if (node := one.module.member(one.node, name))
    )
    if base := next(found, None):
        given = module.parameters(hook)[1:] if base.module.parameters(base.node)[1:] else []
        line = f"super().{name}({', '.join(given)})"
        is_set_up = name in hooks.PER_TEST
        edit = module.at_start(hook, line) if is_set_up else hooks.at_end(module, hook, [line])
        yield Draft(f"Have {module.name(cls)}.{name} call the one it overrides", module, [edit])
