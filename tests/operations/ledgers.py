"""Small things to put in a ledger."""

import uuid
from dataclasses import replace

from flakewarden.bot.demo.stage import START
from flakewarden.checks.runs.upload import CiJob, Origin, Upload
from flakewarden.handlers.ports.github import Repository

SHOP = Repository(5_000_000_001, 7, "team/shop", "main", False, "https://github.test/team/shop")


def record(repo_ledger, *failures, passed=(), tree="a", **fields):
    upload = Upload(
        commit=tree * 40,
        tree=tree * 40,
        suite="tests",
        variant="linux",
        origin=Origin(head=tree * 40, branch="main"),
        ci=CiJob(run=uuid.uuid4().hex),
        ran_at=int(START.timestamp()),
        exit_code=int(bool(failures)),
        reports=(uuid.uuid4().hex,),
        passed=tuple(passed),
        skipped=(),
        failures=failures,
    )
    return repo_ledger.record(replace(upload, **fields), fork=False, now=START)[0]
