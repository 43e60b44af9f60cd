"""Tests have a toll, suspects their code owners, and repositories their former names."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("tallies", sa.Column("flakes", sa.Integer()))
    op.add_column("tallies", sa.Column("pulls_blocked", sa.Integer()))
    op.add_column("tallies", sa.Column("seconds_lost", sa.BigInteger()))
    op.add_column(
        "suspects", sa.Column("ends_soon", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("suspects", sa.Column("code_owners", sa.Text()))
    op.add_column("suspects", sa.Column("earlier", sa.Text()))
    op.create_table(
        "former_names",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("repository", _Id, sa.ForeignKey("repositories.id"), nullable=False),
    )
