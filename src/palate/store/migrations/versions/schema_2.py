"""Add the database's random id, and the columns that order the versions of a posted recipe."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("palate_state", sa.Column("identity", sa.Text))
    state = sa.table("palate_state", sa.column("identity"))
    op.execute(state.update().values(identity=secrets.token_hex(16)))
    for column in (
        sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("replaces", sa.JSON),
        sa.Column("absorbed", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("rival", sa.JSON),
    ):
        op.add_column("palate_recipes", column)
