"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "repositories",
        sa.Column("id", _ID, autoincrement=False, nullable=False),
        sa.Column("installation", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("default_branch", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("installed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "marks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "agenda",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("head", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("urgency", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("repository", "head"),
    )
    op.create_table(
        "attempt_files",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("path_key", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("repository", "attempt", "path_key"),
    )
    op.create_table(
        "holdings",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("object", sa.Text(), nullable=False),
        sa.Column("pull", sa.Integer(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("repository", "object", "pull"),
    )
    op.create_index("holdings_by_pull", "holdings", ["repository", "pull"])
    op.create_table(
        "inventories",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("tests", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("repository", "digest"),
    )
    op.create_table(
        "records",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("shelf", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("repository", "shelf", "key"),
    )
    op.create_index("records_by_tag", "records", ["repository", "shelf", "tag"])
    op.create_table(
        "runs",
        sa.Column("id", _ID, nullable=False),
        sa.Column("repository", _ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("head", sa.Text(), nullable=False),
        sa.Column("tree", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("suite_key", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("inventory", sa.Text(), nullable=False),
        sa.Column("skipped", sa.Text(), nullable=False),
        sa.Column("facts", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("repository", "key", name="runs_once"),
        sqlite_autoincrement=True,
    )
    op.create_index("runs_by_head", "runs", ["repository", "head"])
    op.create_index("runs_by_lane", "runs", ["repository", "lane", "id"])
    op.create_index("runs_by_suite", "runs", ["repository", "suite_key", "id"])
    op.create_index("runs_by_tree", "runs", ["repository", "tree"])
    op.create_table(
        "tallies",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("suite_key", sa.Text(), nullable=False),
        sa.Column("test_key", sa.Text(), nullable=False),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("test", sa.Text(), nullable=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("failed", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("repository", "suite_key", "test_key"),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("repository", _ID, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "failures",
        sa.Column("number", _ID, nullable=False),
        sa.Column("repository", _ID, nullable=False),
        sa.Column("run", _ID, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("test", sa.Text(), nullable=False),
        sa.Column("function", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("blob", sa.Text(), nullable=True),
        sa.Column("line", sa.Integer(), nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("retried", sa.Boolean(), nullable=False),
        sa.Column("ambiguous", sa.Boolean(), nullable=False),
        sa.Column("masking", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("location", sa.Text(), nullable=False),
        sa.Column("headline", sa.Text(), nullable=False),
        sa.Column("has_text", sa.Boolean(), nullable=False),
        sa.Column("open_in", sa.Text(), nullable=True),
        sa.Column("went_away", _ID, nullable=True),
        sa.Column("base", sa.Text(), nullable=True),
        sa.Column("telling", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["repository"],
            ["repositories.id"],
        ),
        sa.ForeignKeyConstraint(
            ["run"],
            ["runs.id"],
        ),
        sa.ForeignKeyConstraint(
            ["went_away"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("failures_by_departure", "failures", ["went_away"])
    op.create_index("failures_by_function", "failures", ["repository", "function", "telling"])
    op.create_index("failures_by_masking", "failures", ["masking"])
    op.create_index("failures_by_run", "failures", ["run"])
    op.create_index("failures_still_open", "failures", ["repository", "open_in"])
    op.create_table(
        "last_failures",
        sa.Column("repository", _ID, nullable=False),
        sa.Column("function", sa.Text(), nullable=False),
        sa.Column("test_key", sa.Text(), nullable=False),
        sa.Column("suite_key", sa.Text(), nullable=False),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("test", sa.Text(), nullable=False),
        sa.Column("failure", _ID, nullable=False),
        sa.ForeignKeyConstraint(["repository"], ["repositories.id"]),
        sa.ForeignKeyConstraint(["failure"], ["failures.number"]),
        sa.PrimaryKeyConstraint("repository", "function", "test_key", "suite_key"),
    )
    op.create_table(
        "passes",
        sa.Column("failure", _ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("run", _ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["failure"],
            ["failures.number"],
        ),
        sa.ForeignKeyConstraint(
            ["run"],
            ["runs.id"],
        ),
        sa.PrimaryKeyConstraint("failure", "source"),
    )
    op.create_index("passes_by_run", "passes", ["run"])
