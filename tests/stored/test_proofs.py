"""A proof that an earlier release stored still explains the failure that it did."""

from contextlib import closing

import pytest

from flakewarden.bot.ledger import Ledger
from flakewarden.checks.gate.policy import read_policy
from flakewarden.checks.jobs.counting import LookRecord
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.repository.git import Commit
from flakewarden.checks.signatures import MASKING
from flakewarden.handlers.facts.proofs import jobs_for, keep_signed_anew, proofs_of
from flakewarden.handlers.ports.records import RECORD_KINDS
from flakewarden.handlers.warden import Warden
from tests.stored.test_formats import FIRST, FOURTH, SECOND, THIRD, loaded, rows_of
from tests.verdicts.shop import FILES, FIX, TEST, Shop


def shop_of(look, row):
    """A repository with the commits and blobs that the ledger names, whose tip is the fix."""
    shop, [cause], file = Shop(), look.task.causes, look.result.test_file
    git, parent = shop.git, ()
    git._blobs |= {cause.parent: FILES["cart.py"].encode(), cause.fix: FIX["cart.py"].encode()}
    for commit in dict.fromkeys([row.run.commit, look.task.gate, look.task.parent, look.task.fix]):
        blob = cause.fix if commit == look.task.fix else cause.parent
        git._trees[commit] = {cause.path: blob, file.path: file.parent}
        git._commits[commit], parent = Commit(commit, commit, parent, ""), (commit,)
    shop.root = shop.main = look.task.fix
    return shop


@pytest.mark.parametrize("stored", [FIRST, SECOND, THIRD], ids=lambda folder: folder.name)
def test_the_failure_is_explained_before_and_after_its_proof_is_signed_anew(stored, tmp_path):
    with closing(Ledger(f"sqlite:///{loaded(stored / 'ledger.sql', tmp_path)}")) as opened:
        [repository] = opened.repositories()
        ledger = opened.of(repository.id)
        [look] = ledger.jobs.ended(Look, tests=[TEST])
        [history] = (one for one in ledger.failures.histories([TEST]) if one.answers_to(TEST))
        shop = shop_of(look, history.rows[0])
        warden = Warden(repository, shop.git, ledger, shop.now)

        def state():
            looks = [job for job in jobs_for(warden, []) if isinstance(job, Look)]
            proofs = proofs_of(warden, LookRecord(looks), None)
            return shop.judge(histories=[history], proofs=proofs).suspects[0].state

        assert (shop.judge(histories=[history]).suspects[0].state, state()) == ("red", "explained")
        keep_signed_anew(warden)
        assert (ledger.jobs.get(look.dispatch.id).result.masking, state()) == (MASKING, "explained")


def test_format_4_keeps_its_rerecording_and_what_was_not_shown(tmp_path):
    with closing(Ledger(f"sqlite:///{loaded(FOURTH / 'ledger.sql', tmp_path)}")) as opened:
        ledger = opened.of(opened.repositories()[0].id)
        [look] = ledger.jobs.ended(Look, tests=[TEST])
        [history] = (one for one in ledger.failures.histories([TEST]) if one.answers_to(TEST))
        policy = read_policy((FOURTH / "flakewarden.toml").read_bytes())
        files = ledger.attempt_files(look.result.digest)
        records = sum(len(ledger.records(kind).all()) for kind in RECORD_KINDS)
    again = look.reported(look.result.digest, files, policy)
    [pair] = again.proof.rerecorded
    assert (pair.older.commit, bool(pair.locations)) == (history.rows[0].run.commit, True)
    assert again.result.message.endswith("Not shown: whether the shim loaded.")
    assert policy.reproduce.max_pairs == 3
    assert [(records,)] == rows_of(FOURTH / "ledger.sql", "SELECT count(*) FROM records")
