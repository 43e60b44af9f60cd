"""Sets up a built-in shim, with the hooks that the run's plan asks for."""

from .. import builtin
from . import clocks, generators, network, paths, ports, sets, sites, work, zones

_WATCHERS = {
    "shift": (clocks.watch_shift,),
    "stall": (clocks.watch_stall,),
    "load": (clocks.watch_load, work.watch_sleeps),
    "zone": (zones.watch,),
    "generator": (generators.watch,),
    "set": (sets.watch,),
    "network": (network.watch,),
    "resource": (ports.watch, paths.watch),
    "work": (work.watch_work, work.watch_sleeps),
}


def trace(kind: str, number: int) -> None:
    """A watcher installs the shim itself, since some have to get beneath it."""
    vars(builtin)["_callers"] = sites.callers  # our frames ask for nothing on their own account
    shim = sites.Shim(kind, number)
    for watch in _WATCHERS[sites.ORDERS["watch"]]:
        watch(shim)
