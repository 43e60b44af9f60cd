"""Repositories may be archived, and work that GitHub holds up waits in a table of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column(
        "repositories",
        sa.Column("archived", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "setbacks",
        sa.Column("repository", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("about", sa.Text(), primary_key=True),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("event_at", sa.BigInteger()),
        sa.Column("value", sa.Text(), nullable=False),
    )
