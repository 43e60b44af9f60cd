"""Failures keep their assertion and their wording. Signing them anew fills both in."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("assertion", "wording"):
        op.add_column(
            "failures", sa.Column(name, sa.Text(), nullable=False, server_default=sa.text("''"))
        )
