"""Feedback, users and recipes."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    state = op.create_table(
        "palate_state",
        sa.Column("schema_version", sa.Integer, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
    )
    op.bulk_insert(state, [{"schema_version": 1, "revision": 0}])
    op.create_table(
        "palate_feedback",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("recipe_id", sa.Text, primary_key=True),
        sa.Column("opinion", sa.SmallInteger, nullable=False),
        sa.Column("rating", sa.Double),
        sa.Column("date", sa.DateTime, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "palate_users",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("restrictions", sa.JSON),
        sa.Column("deleted", sa.Boolean, nullable=False),
    )
    op.create_table(
        "palate_recipes",
        sa.Column("recipe_id", sa.Text, primary_key=True),
        sa.Column("recipe", sa.JSON),
        sa.Column("retired", sa.Boolean, nullable=False),
    )
