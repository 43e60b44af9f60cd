"""Looks and surveys leave the records for one table of jobs. Suspects get tables too."""

import json
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from flakewarden.bot.ledger.text import AnyText, Key
from flakewarden.checks.identity.ids import without_parameters

revision = "0003"
down_revision = "0002"

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_LOOK_TASK = ("gate", "parent", "fix", "causes", "mechanism", "conditions", "declared_for")
_ROWS_AT_ONCE = 100
_records = sa.table(
    "records",
    sa.column("repository", _Id),
    sa.column("shelf"),
    sa.column("key"),
    sa.column("value", AnyText),
)


def upgrade() -> None:
    jobs = op.create_table(
        "jobs",
        _repository(),
        *_texts("id", "kind", "purpose", "state"),
        sa.Column("pull", sa.Integer()),
        sa.Column("requested_at", sa.BigInteger(), nullable=False),
        sa.Column("telling", sa.Boolean(), nullable=False),
        sa.Column("value", AnyText, nullable=False),
        sa.PrimaryKeyConstraint("repository", "id"),
    )
    op.create_index("jobs_by_state", "jobs", ["repository", "state"])
    op.create_index("jobs_telling", "jobs", ["repository", "telling"])
    op.create_index("jobs_by_time", "jobs", ["repository", "kind", "purpose", "requested_at"])
    job_tests = op.create_table(
        "job_tests",
        _repository(),
        sa.Column("function", Key, nullable=False),
        *_texts("job"),
        sa.PrimaryKeyConstraint("repository", "function", "job"),
    )
    op.create_table(
        "suspects",
        _repository(),
        *_texts("lane_key", "suite_key", "test_key", "lane", "suite", "test", "state"),
        sa.Column("owner", sa.Text()),
        sa.Column("expires_on", sa.Text()),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("repository", "lane_key", "suite_key", "test_key"),
    )
    op.create_table(
        "suspect_changes",
        sa.Column("number", _Id, primary_key=True),
        _repository(),
        sa.Column("at", sa.BigInteger(), nullable=False),
        *_texts("value"),
        sqlite_autoincrement=True,
    )
    op.create_index("suspect_changes_by_repository", "suspect_changes", ["repository", "number"])
    _move_jobs(jobs, job_tests)


def _repository() -> sa.Column[int]:
    return sa.Column("repository", _Id, sa.ForeignKey("repositories.id"), nullable=False)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]


def _move_jobs(jobs: sa.Table, job_tests: sa.Table) -> None:
    connection, ours = op.get_bind(), _records.c.shelf.in_(["looks", "surveys"])
    while rows := connection.execute(_records.select().where(ours).limit(_ROWS_AT_ONCE)).all():
        for repository, shelf, id, value in rows:
            job = (_from_look if shelf == "looks" else _from_survey)(json.loads(value))
            connection.execute(jobs.insert(), {"repository": repository, **_columns(job)})
            for function in {without_parameters(test) for _, test in job["task"]["tests"]}:
                row = {"repository": repository, "function": function, "job": id}
                connection.execute(job_tests.insert(), row)
            this = (_records.c.repository == repository) & (_records.c.key == id)
            connection.execute(_records.delete().where(_records.c.shelf == shelf, this))


def _from_look(look: dict[str, Any]) -> dict[str, Any]:
    task = {"kind": "reproduce", "tests": [[look.pop("suite"), look.pop("test")]]}
    task |= {name: look.pop(name) for name in _LOOK_TASK}
    return {"task": task, "result": look.pop("outcome"), "purpose": "fix", **look}


def _from_survey(survey: dict[str, Any]) -> dict[str, Any]:
    return {"result": survey.pop("findings"), **survey}


def _columns(job: dict[str, Any]) -> dict[str, Any]:
    dispatch, kind, result = job["dispatch"], job["task"]["kind"], job["result"] or {}
    tells = {
        "reproduce": result.get("reason") == "accepted",
        "measure": job.get("about"),
        "diagnose": (result.get("diagnosis") or {}).get("mechanism"),
    }
    return {
        "id": dispatch["id"],
        "kind": kind,
        "purpose": job["purpose"],
        "state": dispatch["state"],
        "pull": job["pull"],
        "requested_at": int(datetime.fromisoformat(dispatch["requested_at"]).timestamp()),
        "telling": dispatch["state"] in ("queued", "running") or bool(tells.get(kind, True)),
        "value": json.dumps(job, ensure_ascii=False, separators=(",", ":")),
    }
