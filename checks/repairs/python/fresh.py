"""Gives a test its own draws, stream, classes or event loop, in place of what others left."""

import re
from collections.abc import Iterator

from flakewarden.checks.repairs.links import draws_meet_product
from flakewarden.checks.repairs.python import draws, guards, hooks, names, tree
from flakewarden.checks.repairs.python.imports import meaning
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, callee

_CLOSES = re.compile(r"\b(std(?:in|out|err))\.close\(")
_COUNTED = re.compile(r"(?<![\w.])(\w+)\.(?:assert_called_once|assert_not_called|call_count)")


def is_of_draws(leak: Leak) -> bool:
    return bool(leak.clues and leak.clues.what in ("random", "numpy.random"))


def seeded_again(leak: Leak) -> Iterator[Draft]:
    """Its file or class seeds the generator once, so what it draws depends on who drew before."""
    victim, module = leak.victim, leak.victim.module
    scopes = [(victim.cls, hooks.PER_CLASS), (module.root, hooks.PER_MODULE)]
    homes = [module.member(scope, *hook) for scope, hook in scopes if scope] + [module.root]
    for step in (one for home in homes if home and is_of_draws(leak) for one in tree.body(home)):
        if (called := tree.call(step)) and callee(module, called).endswith("seed"):
            edit = module.at_start(victim.node, module.text(step))
            yield Draft(f"Seed the generator in {victim.name} itself", module, [edit])


def own_generator(leak: Leak) -> Iterator[Draft]:
    """The victim's own lines draw from the generator that all tests share."""
    victim, module = leak.victim, leak.victim.module
    origin = leak.clues.what if leak.clues and is_of_draws(leak) and not leak.clues.path else ""
    found = draws.calls(module, victim.node)
    drawing = [call for call, name in found if origin and name.rpartition(".")[0] == origin]
    if drawing and not draws_meet_product(draws.pieces(module, victim.node, drawing)):
        for seed in range(3):  # under some it fails every time
            edits = draws.own_generator(module, victim.node, origin, seed)
            yield Draft(f"Give {victim.name} a generator of its own", module, edits)


def own_count(leak: Leak) -> Iterator[Draft]:
    """The victim counts the calls of a mock that outlives it, under a name of its own choice."""
    victim, module = leak.victim, leak.victim.module
    is_mock = leak.clues and "Mock" in leak.clues.type and leak.clues.change == "mutated"
    counted = _COUNTED.findall(module.text(victim.node)) if is_mock else []
    own = names.locals_of(module, victim.node)
    if lasting := [name for name in dict.fromkeys(counted) if name not in own]:
        edit = module.at_start(victim.node, *(f"{name}.reset_mock()" for name in lasting))
        yield Draft(f"Reset {' and '.join(lasting)} before {victim.name}", module, [edit])


def own_stream(leak: Leak) -> Iterator[Draft]:
    """The polluter, or what it calls, closes a standard stream."""
    maker, closes = leak.maker, _CLOSES.search(leak.last_statement)
    if not closes or not maker or maker.name in hooks.TEAR_DOWN.values():
        return
    module, imports = leak.module, leak.project.imports(leak.module)
    stream, own = f"{imports.of('sys')}.{closes[1]}", f"{imports.of('io', 'StringIO')}()"
    guard = guards.setting(module, imports, stream, own)
    if edits := guards.in_function(guard, maker, tree.body(maker.node)[0]):
        yield Draft(f"Give {maker.title} its own {closes[1]} to close", module, edits)


def without_dead_classes(leak: Leak) -> Iterator[Draft]:
    """A class that a test has defined stays among its base's subclasses until it is collected."""
    victim, statement = leak.victim, leak.statement
    is_class = leak.maker and statement and tree.undecorated(statement).type == tree.CLASS
    if is_class and any(leak.project.mentioning("__subclasses__")):
        collect = leak.project.imports(victim.module).of("gc", "collect")
        line = f"{collect}()  # drops the subclasses that other tests have defined"
        edit = victim.module.at_start(victim.node, line)
        yield Draft(f"Drop leftover subclasses before {victim.name}", victim.module, [edit])


def own_loop(leak: Leak) -> Iterator[Draft]:
    """Another test closes or unsets the current loop."""
    victim, module = leak.victim, leak.victim.module
    if not leak.clues or leak.clues.what != "loop":
        return
    imports, summary = leak.project.imports(module), f"Give {victim.name} its own event loop"
    edits = []
    for called in names.calls_in(victim.node):
        if meaning(module, callee(module, called)) == "asyncio.get_event_loop().run_until_complete":
            edits.append(module.replace(tree.parts(called)[0], imports.of("asyncio", "run")))
    yield Draft(summary, module, edits)
    new, use = imports.of("asyncio", "new_event_loop"), imports.of("asyncio", "set_event_loop")
    yield Draft(summary, module, [module.at_start(victim.node, f"{use}({new}())")])
