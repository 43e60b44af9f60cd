"""Repairs where a generator, a path, a port or late work enters a test."""

from collections.abc import Iterator

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.entries import paths, ports, seeds, waits
from flakewarden.checks.repairs.entries.places import Case

_BY_KIND = {"generator": seeds, "path": paths, "port": ports, "work": waits}


def write(diagnosis: Diagnosis, sources: Sources) -> Iterator[Candidate]:
    """Only test code is changed: where the product's own line is at fault, a person decides."""
    # Seeds come last, as they may end the patches with WouldHide.
    for culprit in sorted(diagnosis.culprits, key=lambda one: one.kind == "generator"):
        if kind := _BY_KIND.get(culprit.kind):
            case = Case(diagnosis, culprit, sources)
            yield from (*kind.in_python(case), *kind.in_script(case))
