"""From a diagnosis to the patches that might cure it. The runs that judge them are the caller's."""

from collections.abc import Iterator

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs import entries
from flakewarden.checks.repairs.candidate import Candidate, Sources, Writer
from flakewarden.checks.repairs.python.state import state_repairs
from flakewarden.checks.repairs.script.state import script_state_repairs
from flakewarden.checks.repairs.unused import without_unused

WRITERS: tuple[Writer, ...] = (state_repairs, script_state_repairs, entries.write)


def candidates(diagnosis: Diagnosis, sources: Sources) -> Iterator[Candidate]:
    """Each different patch, those that a maintainer would like best first."""
    seen = []
    for writer in WRITERS:
        for written in writer(diagnosis, sources):
            candidate = without_unused(written, sources)
            if candidate.files not in seen:
                seen.append(candidate.files)
                yield candidate
