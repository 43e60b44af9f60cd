"""Repositories count their writes, and runs and failures say which write last changed them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column(
        "repositories",
        sa.Column("revision", sa.BigInteger(), nullable=False, server_default=sa.text("0")),
    )
    for table in ("runs", "failures"):
        op.add_column(table, sa.Column("revision", sa.BigInteger()))
        op.create_index(f"{table}_by_revision", table, ["repository", "revision"])
    op.drop_index("holdings_by_pull", "holdings")
    op.create_index("holdings_by_pull", "holdings", ["repository", "pull", "object"])
