"""From leaked state in jest or vitest to its repairs, the narrowest first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.script import mocks, rebuilding, restoring
from flakewarden.checks.repairs.script.cures import Cure, patch_of
from flakewarden.checks.repairs.script.leak import Leak, What
from flakewarden.checks.repairs.script.leaning import borrowed
from flakewarden.checks.repairs.script.product import (
    cure_by_emptying,
    cure_by_old_value,
    cure_by_opposite,
    cure_by_reset,
)

_Curer = Callable[[Leak], Iterable[Cure]]
_MOST_CANDIDATES = 10
_REBUILD = (rebuilding.cure_set_up, rebuilding.cure_declaration)
_PRODUCT = (cure_by_reset, cure_by_old_value, cure_by_opposite)
_TIMERS = (mocks.cure_timers, rebuilding.cure_set_up)
_CURERS: dict[What, Sequence[_Curer]] = {
    "binding": (restoring.cure_binding, *_PRODUCT, *_REBUILD),
    "property": (*_REBUILD, *_PRODUCT, restoring.cure_property),
    "items": (*_REBUILD, *_PRODUCT, restoring.cure_items, cure_by_emptying),
    "calls": (mocks.cure_calls,),
    "implementation": (mocks.cure_implementation, *_REBUILD),
    "queue": (mocks.cure_implementation, *_REBUILD),
    "env": (restoring.cure_environment,),
    "markup": (restoring.cure_markup, rebuilding.cure_set_up),
    "cwd": (restoring.cure_folder,),
    "file": (restoring.cure_file,),
    "module": (restoring.cure_module,),
    "fake timers": (mocks.cure_timers,),
    "real timers": _TIMERS,
    "fake queue": _TIMERS,
    "fake clock": _TIMERS,
    "pending timer": (restoring.cure_pending_timer, cure_by_reset),
}


def _cures(leak: Leak) -> list[Cure]:
    curers = _CURERS[leak.clues.what]
    if leak.clues.what == "property" and leak.culprit.kind != "attribute":
        curers = curers[::-1]  # a spy or a global is put back, whatever else the line names
    return [cure for curer in curers for cure in curer(leak)]


def _together(choices: Sequence[Sequence[Cure]]) -> Iterator[list[Cure]]:
    """One of each, with the better ones sooner."""
    picks = product(*(range(min(len(cures), _MOST_CANDIDATES)) for cures in choices))
    for pick in sorted(islice(picks, 1000), key=sum):
        yield [cures[at] for cures, at in zip(choices, pick, strict=True)]


def script_state_repairs(diagnosis: Diagnosis, sources: Sources) -> Iterator[Candidate]:
    leaks = [leak for one in diagnosis.culprits if (leak := Leak.of(one, diagnosis, sources))]
    if not leaks:
        return
    if diagnosis.leans_on:
        # Done twice, the set-up may be too much, and then each test starts afresh as well.
        set_ups = [*borrowed(leaks)]
        plans = [[one] for one in set_ups] + [*_together([set_ups, *map(_cures, leaks)])]
    else:
        plans = [*_together([*map(_cures, leaks)])]
    yield from islice(filter(None, map(patch_of, plans)), _MOST_CANDIDATES)
