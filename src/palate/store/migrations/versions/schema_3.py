"""Add events, the lists that led to a like, and households with their members and ticks."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "palate_events",
        *(
            sa.Column(key, sa.Text, primary_key=True)
            for key in ("user_id", "recipe_id", "event", "key")
        ),
        sa.Column("opinion", sa.SmallInteger, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
        sa.Column("date", sa.DateTime, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "palate_liked_lists",
        sa.Column("list_id", sa.Text, primary_key=True),
        sa.Column("date", sa.DateTime, nullable=False, index=True),
    )
    op.create_table(
        "palate_households",
        sa.Column("household_id", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("state", sa.JSON, nullable=False),
    )
    op.create_table(
        "palate_members",
        sa.Column("user_id", sa.Text, primary_key=True),
        sa.Column("household_id", sa.Text, nullable=False, index=True),
        sa.Column("name", sa.Text),
        sa.Column("appetite", sa.Double, nullable=False),
        sa.Column("joined", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "palate_ticks",
        *(sa.Column(key, sa.Text, primary_key=True) for key in ("household_id", "week_id", "item")),
        sa.Column("quantity", sa.Double, nullable=False),
    )
