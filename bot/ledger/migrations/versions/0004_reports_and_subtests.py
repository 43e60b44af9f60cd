"""Runs keep their reports' digests. Go's subtests and JUnit 5's cases are found by their test."""

import json

import sqlalchemy as sa
from alembic import op

from flakewarden.bot.ledger.text import AnyText, Key
from flakewarden.checks.identity.ids import without_parameters

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("runs", sa.Column("reports", sa.Text()))
    connection = op.get_bind()
    for name in ("failures", "last_failures"):
        table = sa.table(
            name, sa.column("repository"), sa.column("test", AnyText), sa.column("function", Key)
        )
        tests = sa.select(table.c.repository, table.c.test).distinct()
        for repository, test in connection.execute(tests).all():
            if (function := without_parameters(test)) != test:
                # Its own name stood there, unless the test had parameters already.
                which = (table.c.repository == repository) & (table.c.function == test)
                connection.execute(table.update().where(which).values(function=function))
    _index_jobs_again(connection)


def _index_jobs_again(connection: sa.Connection) -> None:
    jobs = sa.table("jobs", sa.column("repository"), sa.column("id"), sa.column("value", AnyText))
    index = sa.table(
        "job_tests", sa.column("repository"), sa.column("function", Key), sa.column("job")
    )
    rows = [
        {"repository": repository, "function": function, "job": id}
        for repository, id, value in connection.execute(sa.select(jobs))
        for function in {without_parameters(test) for _, test in _tests_of(value)}
    ]
    connection.execute(index.delete())
    if rows:
        connection.execute(index.insert(), rows)


def _tests_of(job: str) -> list[list[str]]:
    tests: list[list[str]] = json.loads(job)["task"]["tests"]
    return tests
