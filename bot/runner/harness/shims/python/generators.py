"""Lines that draw from an unseeded generator. Undone, a line draws what the passing seed gives it.

Each generator has a twin on the passing seed, and every draw is made from both. So undoing one
line changes no other line's draws.
"""

from __future__ import annotations

import copy
import importlib.machinery
import os
import random
import sys
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any

from .. import builtin
from .sites import ORDERS, Shim, is_undone
from .wrapping import Hook, only_label, wrap

_RESEEDS = ("seed", "setstate", "set_state")
_NO_DRAWS = (*_RESEEDS, "getstate", "get_state")
_twins: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
_twin_entropy: dict[int, int] = {}  # what the passing seed gave in the place of each
_drawing = threading.local()


def _twin_of(generator: Any) -> Any:
    try:
        return _twins.get(generator)
    except TypeError:  # a subclass that cannot be hashed
        return None


def _drawer(name: str, module_of: Callable[[Any], str]) -> Callable[..., Any]:
    def draw(real: Any, generator: Any, /, *arguments: Any, **options: Any) -> Any:
        if getattr(_drawing, "is_on", False) or (twin := _twin_of(generator)) is None:
            return real(generator, *arguments, **options)
        if is_undone("generator", {"module": module_of(generator)}):
            generator, twin = twin, generator
        _drawing.is_on = True  # one draw may be made of others
        try:
            spare = [copy.copy(one) for one in arguments] if name == "shuffle" else arguments
            if name != "shuffle" or not options:
                real(twin, *spare, **options)
            return real(generator, *arguments, **options)
        finally:
            _drawing.is_on = False

    return draw


def _forget(real: Any, generator: Any, /, *arguments: Any, **options: Any) -> Any:
    """A generator that the project has set is the same under any seed."""
    if _twin_of(generator):
        del _twins[generator]
    return real(generator, *arguments, **options)


def _hook_draws(kind: type, module: Any, shared: Any) -> None:
    """Hooks the class's methods, and the module's functions that are those of its own generator."""

    def module_of(generator: Any) -> str:
        return str(module.__name__) + ("" if generator is shared else f".{kind.__name__}")

    for name in dir(kind):
        if name.startswith("_") or not callable(getattr(kind, name)):
            continue
        if name in _RESEEDS:
            wrap(kind, name, _forget)
        elif name not in _NO_DRAWS:
            wrap(kind, name, _drawer(name, module_of))
        if hasattr(module, name):
            label = f"{module.__name__}.{name}()"
            setattr(module, name, Hook(getattr(shared, name), label, only_label, binds=False))


def _hook_numpy(module: Any) -> None:
    first = module.mtrand._rand._bit_generator
    seeds = getattr(first, "_seed_seq", None)
    if (entropy := _twin_entropy.get(getattr(seeds, "entropy", 0))) is not None:
        kind = type("RandomState", (module.RandomState,), {})
        shared = module.mtrand._rand = kind(first)
        _twins[shared] = module.RandomState(type(first)(entropy))
        _hook_draws(kind, module, shared)
    wrap(module, "default_rng", only_label)


class _NumpyFinder:
    """Hooks numpy's generator once the project has imported it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec = name == "numpy.random" and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec or not spec.loader:
            return None

        def execute(real: Any, module: Any) -> None:
            _drawing.is_on = True  # its seed enters where it is drawn from
            try:
                real(module)
            finally:
                _drawing.is_on = False
            _hook_numpy(module)

        wrap(spec.loader, "exec_module", execute, "an import")
        return spec


def watch(shim: Shim) -> None:
    generators: Any = random.Random
    shared, plain_seed = vars(random)["_inst"], generators.seed
    builtin.install("seed", ORDERS["seed"])
    twin_seed, twin_urandom = generators.seed, os.urandom
    generators.seed = plain_seed
    _twins[shared] = random.Random(0)
    _twins[shared].setstate(shared.getstate())
    shim.install()

    def seed(real: Any, generator: Any, a: Any = None, version: int = 2) -> None:
        real(generator, a, version)
        if a is None and isinstance(generator, Hashable):
            twin = _twins[generator] = generators.__new__(generators, 0)
            twin_seed(twin)

    def urandom(real: Any, size: int) -> Any:
        own, other = real(size), twin_urandom(size)
        if getattr(_drawing, "is_on", False):
            _twin_entropy[int.from_bytes(own, "big")] = int.from_bytes(other, "big")
            return own
        return other if is_undone("generator", {"module": "os.urandom"}) else own

    _hook_draws(generators, random, shared)
    wrap(generators, "seed", seed)
    random.seed = shared.seed
    wrap(os, "urandom", urandom)
    vars(random)["_urandom"] = os.urandom
    sys.meta_path.insert(0, _NumpyFinder())
