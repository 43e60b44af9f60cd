"""The OIDC issuer's keys."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "issuer_keys",
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("key_set", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("issuer"),
    )
