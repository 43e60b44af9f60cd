"""Stores a run from GitHub Actions at once, and gives it its place once GitHub confirms that."""

from dataclasses import dataclass, replace

from flakewarden.checks.intake.origins import Place, Witness, confirmed_place, unconfirmed_place
from flakewarden.checks.repository.github import Pull
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Upload
from flakewarden.handlers.ports.records import Unplaced
from flakewarden.handlers.warden import Warden


def record_witnessed(warden: Warden, upload: Upload, witness: Witness) -> tuple[Run, bool]:
    """Stores a run as unplaced, and returns it and whether it is new. It asks GitHub nothing."""
    said = Place(commit=upload.commit, tree=upload.tree, origin=upload.origin)
    upload = replace(upload, ci=witness.job(upload.ci, warden.repository.url))
    with warden.ledger.locked() as ledger:
        run, new = ledger.record_at(upload, unconfirmed_place(said, witness), now=warden.now)
        if new:
            ledger.records(Unplaced).put(Unplaced(run=run.id, said=said, witness=witness))
    return run, new


def placed(warden: Warden, id: int) -> Run | None:
    """The stored run, moved first to its confirmed place. None if it has been compacted away."""
    if unplaced := warden.unplaced.get(id):
        place = confirmed_place(warden.remote, _Refs(warden), unplaced.said, unplaced.witness)
        # Its receipt and its event may both have come this far.
        with warden.ledger.locked() as ledger:
            if ledger.records(Unplaced).get(id) and (run := ledger.runs.get(id)):
                ledger.move(run, place)
            ledger.records(Unplaced).remove(id)
    return warden.ledger.runs.get(id)


@dataclass(frozen=True)
class _Refs:
    warden: Warden

    @property
    def default_branch(self) -> str:
        return self.warden.repository.default_branch

    def tip(self, branch: str) -> str | None:
        return self.warden.remote.branch_tip(branch)

    def pulls_holding(self, commit: str, named: int | None) -> list[Pull]:
        warden = self.warden
        numbers = warden.ledger.holders([commit]).get(commit, set())
        known = [state.pull for state in warden.pulls.some(numbers)]
        fresh = warden.remote.pull(named) if named and named not in numbers else None
        return [*known, fresh] if fresh and fresh.head == commit else known
